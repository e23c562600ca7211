//! Makes the publisher of the figures from `--textfile` and `--metrics-conf`.

use super::config::ConfigFile;
use super::files::{FileText, read_unless_stuck};
use super::flags::declare::FlagGroup;
use super::flags::groups::Destinations;
use crate::fs::Supervisor;
use crate::metrics::publisher::Publisher;
use anyhow::Result;

impl Destinations {
    pub fn is_given(&self) -> bool {
        self.textfile.is_some() || self.metrics_conf.is_some()
    }

    pub fn publisher(&self, config: &ConfigFile, supervisor: &Supervisor) -> Result<Publisher> {
        let merged = self.over(&config.destinations);
        let publisher = Publisher::new(merged.textfile.as_deref());
        let Some(file) = &merged.metrics_conf else {
            return Ok(publisher);
        };
        match read_unless_stuck(file, supervisor)? {
            FileText::Text(text) => publisher.with_sinks(file, &text),
            FileText::Stuck(why) => Ok(publisher.without_sinks(file, &why)),
        }
    }
}
