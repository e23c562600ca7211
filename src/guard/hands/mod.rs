//! The ways in which the guard touches the world. Each checks anew that what it touches is the job's, and its error
//! says why it did nothing.

pub mod attach;
pub mod cancel;
pub mod driver;
pub mod hook;
pub mod manager;
pub mod signals;
mod sockets;
mod web;
