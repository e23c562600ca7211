//! `sparkdirs metrics`

use super::config::Config;
use super::files::{Contents, read_unless_stuck};
use crate::fs::Supervisor;
use crate::metrics::publisher::Publisher;
use anyhow::Result;
use std::path::PathBuf;

/// Print or send figures for monitoring
///
/// Bytes, files and directories by root, verdict and kind, the oldest orphan, and free space, as
/// Prometheus text. The last clean's time and result are kept in the --textfile that `clean` writes.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs metrics /data/1 /data/2
  sparkdirs metrics --textfile /var/lib/prometheus/node-exporter/sparkdirs.prom
  sparkdirs metrics --metrics-conf /etc/spark/conf/metrics.properties")]
pub struct Args {
    /// Directories to search
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub destinations: Destinations,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Destinations {
    /// Write the metrics to this file atomically, for node_exporter
    #[arg(long, value_name = "FILE")]
    textfile: Option<PathBuf>,
    /// Send the metrics to the sinks that Spark's metrics.properties gives `sparkdirs` or `*`
    #[arg(long, value_name = "FILE")]
    metrics_conf: Option<PathBuf>,
}

impl Destinations {
    pub fn is_given(&self) -> bool {
        self.textfile.is_some() || self.metrics_conf.is_some()
    }

    pub fn publisher(&self, config: &Config, supervisor: &Supervisor) -> Result<Publisher> {
        let publisher = Publisher::new(self.textfile.as_deref().or(config.textfile.as_deref()));
        match self.metrics_conf.as_ref().or(config.metrics_conf.as_ref()) {
            Some(file) => match read_unless_stuck(file, supervisor)? {
                Contents::Text(text) => publisher.with_sinks(file, &text),
                Contents::Stuck(why) => Ok(publisher.without_sinks(file, &why)),
            },
            None => Ok(publisher),
        }
    }
}
