//! `sparkdirs metrics`: scans, and prints or sends the figures.

use crate::metrics::figures::{CleaningHistory, Metrics};
use crate::metrics::publisher::Publisher;
use crate::output::console::Console;
use crate::output::status::Status;
use crate::study::Round;
use crate::study::goal::Goal;
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

pub struct Options {
    pub paths: Vec<PathBuf>,
    /// A flag says where the figures go, so they are not printed too.
    pub is_sent: bool,
    /// The config's `until-free` goal.
    pub until_free: Option<Goal>,
}

pub fn run(
    options: &Options,
    publisher: &Publisher,
    round: &Round,
    console: &mut Console,
) -> Result<Status> {
    let quiet = console.style.quiet;
    let study = console.with_progress(&round.supervisor, || round.scan(&options.paths))?;
    let history = CleaningHistory {
        last_clean: None,
        until_free: options.until_free,
        textfile: publisher.old_textfile(round),
    };
    let metrics = if round.supervisor.is_over() {
        Metrics::without_sizes(&study, &history)
    } else {
        Metrics::new(&study, &history)
    };
    let console_sink: &mut dyn Write = if console.json {
        &mut std::io::stderr()
    } else {
        &mut console.out
    };
    let unpublished = publisher.publish(&metrics, console_sink, &round.supervisor, quiet);
    let problems = study.problems_with(&unpublished);
    Ok(console.show(&metrics, &problems, |metrics, out, _| {
        if options.is_sent || quiet {
            Ok(())
        } else {
            out.write_all(metrics.prometheus().as_bytes())
        }
    })?)
}
