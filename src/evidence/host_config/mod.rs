//! Reads this host's own settings: Spark's, Hadoop's, and those of the programs that delete files by age.

pub mod age_rules;
pub mod facts;
pub mod settings;
pub mod shell;
