//! The host's other cleaners, which delete by age and so delete live scratch.
//!
//! `tmpfiles` and `cron` read their configuration, and each line or command that cleans a folder becomes an
//! [`AgeRule`].

mod cron;
mod rule;
mod tmpfiles;

pub use rule::AgeRule;

use super::shell::ScriptLine;
use crate::host::Host;

#[derive(Default)]
pub struct AgeRules {
    pub rules: Vec<AgeRule>,
    /// The commands whose directories only a shell could tell.
    pub unresolved: Vec<ScriptLine>,
}

pub fn read(host: &dyn Host) -> AgeRules {
    let (mut rules, mut unresolved) = (tmpfiles::rules(host), Vec::new());
    rules.extend(cron::rules(host, &mut unresolved));
    AgeRules { rules, unresolved }
}
