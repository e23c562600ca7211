//! The files that a check leaves for a CI system.

use super::junit::junit;
use super::outcome::CheckOutcome;
use crate::fs::Supervisor;
use crate::fs::output::{Appender, Readers, replace, write_failure};
use std::io::Write;
use std::path::PathBuf;

pub struct ReportFiles {
    pub junit: Option<PathBuf>,
    pub summary: Option<PathBuf>,
}

impl ReportFiles {
    /// Writes the JUnit report and the summary, if asked for. A file that cannot be written becomes one of
    /// the check's problems.
    pub fn write(
        &self,
        command: &str,
        checked: &mut CheckOutcome,
        summary: impl FnOnce(&CheckOutcome) -> String,
        supervisor: &Supervisor,
    ) {
        if let Some(file) = &self.junit {
            let written = junit(command, checked).and_then(|xml| {
                let file = file.clone();
                supervisor.call(move || replace(&file, xml.as_bytes(), Readers::AsUsual))
            });
            checked
                .problems
                .extend(write_failure(file, "report", written));
        }
        if let Some(file) = &self.summary {
            // The other commands of a CI step write to the same page. The empty line ends their last block.
            let (text, path) = (format!("\n{}", summary(checked)), file.clone());
            let written =
                supervisor.call(move || Appender::open(&path, 0o666)?.write_all(text.as_bytes()));
            checked
                .problems
                .extend(write_failure(file, "summary", written));
        }
    }
}
