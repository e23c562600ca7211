//! `sparkdirs doctor`

use std::path::PathBuf;

/// Say what is discovered, which evidence is readable, and what would settle the unknowns
///
/// Also warns when tmpfiles.d or tmpwatch would delete a live directory by its age, and when a live
/// JVM's directory has already vanished. Warnings do not change the exit status.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs doctor
  sparkdirs doctor /data/1 --yarn-rm http://rm:8088     Does that settle the unknowns?")]
pub struct Args {
    /// Directories to search
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}
