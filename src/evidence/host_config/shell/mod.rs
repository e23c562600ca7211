//! Reads a shell script without running it: `spark-env.sh`, or a cron job.
//!
//! It follows variables, defaults, `.`, `exit`, and the tests of `[` on strings and files. What else decides
//! whether a command runs is taken as "it may". `split` cuts the text into commands, `expand` works out their
//! words, and `reader` follows them to fill in a [`Script`].

mod expand;
mod reader;
mod script;
mod split;

pub use script::{Invocation, Script, ScriptLine, Starter};

#[cfg(test)]
mod tests;
