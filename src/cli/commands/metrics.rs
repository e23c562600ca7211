//! `sparkdirs metrics`

use crate::cli::flags::groups::Destinations;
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
