//! Results go to standard output, and warnings and progress to standard error.

use super::json::write_json;
use super::status::Status;
use super::streams::{self, Stream, StreamWriter};
use super::style::TextStyle;
use crate::fs::Supervisor;
use crate::model::{Problem, printable};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// A run that is over sooner shows no progress.
const QUICK: Duration = Duration::from_millis(500);

/// Where a command writes its result, and in which form.
pub struct Console<Out = BufWriter<StreamWriter>> {
    pub out: Out,
    pub style: TextStyle,
    pub json: bool,
    /// Whether problems and progress go to standard error. If not, problems go to `out` and there is no
    /// progress.
    uses_stderr: bool,
}

/// Prints one line to standard error, after the program's name.
pub fn warn(message: impl AsRef<std::ffi::OsStr>) {
    streams::say(&printable(message));
}

/// Formats a problem as `PATH: MESSAGE`.
pub fn in_words(problem: &Problem) -> String {
    format!("{}: {}", printable(&problem.path), problem.message)
}

pub fn warn_of(problems: &[Problem]) {
    problems.iter().map(in_words).for_each(warn);
}

impl Console {
    pub fn new(style: TextStyle, json: bool) -> Self {
        Self {
            out: BufWriter::with_capacity(64 << 10, Stream::Output.writer()),
            style,
            json,
            uses_stderr: true,
        }
    }
}

impl Console<Vec<u8>> {
    /// A console that collects its output in a buffer, for a command that runs while `top` has the terminal.
    pub fn in_memory(style: TextStyle) -> Self {
        Self {
            out: Vec::new(),
            style,
            json: false,
            uses_stderr: false,
        }
    }
}

impl<Out: Write> Console<Out> {
    pub fn warn_of(&mut self, problems: &[Problem]) -> io::Result<()> {
        if self.uses_stderr {
            warn_of(problems);
            return Ok(());
        }
        let mut lines = problems.iter().map(in_words).map(printable);
        lines.try_for_each(|line| writeln!(self.out, "{line}"))
    }

    /// Prints a result as JSON or as text, after its problems.
    pub fn show<T: serde::Serialize>(
        &mut self,
        result: &T,
        problems: &[Problem],
        as_text: impl FnOnce(&T, &mut dyn Write, TextStyle) -> io::Result<()>,
    ) -> io::Result<Status> {
        self.warn_of(problems)?;
        if self.json {
            write_json(&mut self.out, result, problems)
        } else {
            as_text(result, &mut self.out, self.style)
        }?;
        self.out.flush().map(|()| Status::after(problems))
    }

    /// Runs `work`, with a bar on a terminal if it takes long.
    pub fn with_progress<T>(&self, supervisor: &Supervisor, work: impl FnOnce() -> T) -> T {
        // A bar would wait for a terminal that is paused, which a service must not.
        let has_a_terminal = io::stderr().is_terminal() && !streams::is_detached();
        if self.style.quiet || !self.uses_stderr || !has_a_terminal {
            return work();
        }
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let bar = ProgressBar::no_length();
                let mut wait = QUICK;
                while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    let (done, total) = supervisor.progress.trees();
                    let template = if total == 0 {
                        "{spinner} {msg}"
                    } else {
                        "{bar:30} {pos}/{len} directories, {msg}"
                    };
                    bar.set_style(
                        ProgressStyle::with_template(template)
                            .unwrap_or(ProgressStyle::default_spinner()),
                    );
                    bar.update(|state| {
                        state.set_len(total);
                        state.set_pos(done);
                    });
                    bar.set_message(format!(
                        "{} names read",
                        HumanCount(supervisor.progress.names.load(Relaxed))
                    ));
                    wait = QUICK / 5;
                }
                bar.finish_and_clear();
            });
            let result = work();
            drop(running);
            result
        })
    }
}
