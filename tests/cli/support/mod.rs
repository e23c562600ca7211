//! What the tests share: temporary nodes, stand-ins for Spark, and ways to drive the binary. No test lives here.

pub mod client;
pub mod fillers;
pub mod jobs;
pub mod progress;
pub mod server;
pub mod settings;
pub mod site;
pub mod standins;
pub mod tmux;
pub mod watcher;
pub mod writer;
