//! `sparkdirs explain`: all that is known about one directory, or about one application.

use crate::diagnose::answer::explain;
use crate::diagnose::question::Question;
use crate::output::console::Console;
use crate::output::status::Status;
use crate::study::Round;
use anyhow::Result;

pub fn run(question: &Question, round: &Round, console: &mut Console) -> Result<Status> {
    explain(question, round, console)
}
