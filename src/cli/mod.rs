//! Parses the command line, merges it with the config, and hands over to a command.

mod args;
mod check;
mod choices;
mod clean;
mod config;
mod demo;
mod doctor;
mod du;
mod explain;
mod files;
#[cfg(test)]
mod generated;
mod help;
mod listen;
mod logs;
mod metrics;
mod pipes;
mod reach;
mod report;
mod run;
mod scan;
mod settings;
mod slips;
mod top;
mod watch;

use crate::commands;
use crate::evidence::logs::is_pipe;
use crate::fs::Supervisor;
use crate::host::{Guarded, Linux};
use crate::output::console::{Console, warn};
use crate::output::status::Status;
use crate::output::style::{LEAST_COLUMNS, TextStyle};
use crate::output::watchdog::Watchdog;
use crate::reclaim::options::CleanOptions;
use anstream::stream::RawStream;
use args::{Cli, Command, Shared};
use clap::{ArgMatches, ColorChoice, FromArgMatches};
use config::Config;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::Arc;

/// Runs the command line that this process was given.
pub fn run() -> ExitCode {
    let words = args::with_command_first(std::env::args_os().collect());
    let status = match help::parser_for(&words).try_get_matches_from(&words) {
        Ok(matches) => execute(&matches, &words),
        Err(help) if !help.use_stderr() => {
            help.print().map(|()| Status::Success).map_err(Into::into)
        }
        Err(error) => Err(anyhow::anyhow!(args::in_one_line(&error, &words))),
    };
    let status = status.unwrap_or_else(|error| match error.downcast::<io::Error>() {
        // Every other I/O error has been given its path and turned into text by now.
        Ok(error) => {
            let closed = error.kind() == io::ErrorKind::BrokenPipe;
            warn(format!(
                "cannot write the output: {}",
                crate::fs::cause(error)
            ));
            if closed {
                Status::Signal(signal_hook::consts::SIGPIPE)
            } else {
                Status::Partial
            }
        }
        Err(error) => {
            warn(format!("{error:#}"));
            Status::Usage
        }
    });
    ExitCode::from(exit_code(status, is_du(&words)))
}

fn is_du(words: &[OsString]) -> bool {
    words.get(1).is_some_and(|command| command == "du")
}

fn exit_code(status: Status, is_du: bool) -> u8 {
    // GNU du knows one failure only.
    if is_du && matches!(status, Status::Usage | Status::Partial) {
        1
    } else {
        status.code()
    }
}

fn execute(matches: &ArgMatches, words: &[OsString]) -> anyhow::Result<Status> {
    let Cli {
        mut shared,
        mut command,
    } = Cli::from_arg_matches(matches)?;
    // `logs` reads each log once, so it streams a pipe of any length.
    if let Command::Logs(args) = &mut command {
        args.paths
            .extend(shared.log.extract_if(.., |log| is_pipe(log)));
    }
    // The config can hang too, so the clock starts before it is read.
    let early = Supervisor::default().with_timeout(settings::timeout(shared.timeout));
    let is_du = is_du(words);
    let watchdog = Watchdog::start(&early, move |status| exit_code(status, is_du))
        .map_err(|error| anyhow::anyhow!("cannot start: {error}"))?;
    let host = Guarded {
        host: Arc::new(Linux),
        supervisor: early.clone(),
    };
    slips::refuse_values_after_switches(words, &host)?;
    let config = if reads_config(&command) {
        Config::load(shared.config.as_deref(), &early)?
    } else {
        Config::default()
    };
    let supervisor = settings::supervisor(&shared, &config, early);
    watchdog.follow(&supervisor);
    let (round, supervisor) = (
        &settings::merge(&shared, &config, &supervisor)?,
        &supervisor,
    );
    let console = &mut Console::new(style(&shared, &io::stdout()), shared.json);
    let catches_signals = matches!(command, Command::Clean(_) | Command::Watch(_));
    let refuse_second_patterns = |options: &CleanOptions| {
        if !options.delete {
            return Ok(());
        }
        slips::refuse_second_patterns(words, options.paths(), &config.roots, &*round.host())
    };
    let status = match command {
        Command::Scan(args) => {
            commands::scan::run(&args.options(&shared, &config, round), round, console)
        }
        Command::Top(args) => {
            let options = args.options(&shared, &config, round);
            if !options.once {
                refuse_second_patterns(&options.clean)?;
            }
            commands::top::run(&options, round, &watchdog, console)
        }
        Command::Du(args) => commands::du::run(
            &args.options(matches.subcommand_matches("du").unwrap_or(matches))?,
            round,
            console,
        ),
        Command::Explain(args) => commands::explain::run(&args.options(&config), round, console),
        Command::Logs(args) => {
            let journal = args.journal.or(config.journal.clone());
            commands::logs::run(&args.paths, &shared.log, journal.as_deref(), round, console)
        }
        Command::Clean(args) => {
            let options = args.options(&shared, &config, round);
            refuse_second_patterns(&options)?;
            let publisher = args.destinations.publisher(&config, supervisor)?;
            let publisher = publisher.listening_at(args.address(&config)?, shared.quiet)?;
            commands::clean::run(&options, &publisher, round, &watchdog, console)
        }
        Command::Watch(args) => {
            let options = args.options(&shared, &config, round);
            refuse_second_patterns(&options.clean)?;
            let publisher = args.destinations.publisher(&config, supervisor)?;
            let publisher = publisher.listening_at(args.address(&config)?, shared.quiet)?;
            commands::watch::run(&options, &publisher, round, &watchdog, console)
        }
        Command::Check(args) => commands::check::run(&args.options(supervisor)?, round, console),
        Command::Run(args) => {
            let options = args.options(&shared, &config, round, style(&shared, &io::stderr()))?;
            // Its status stands even if its report could not be written.
            return commands::run::run(&options, round, &watchdog, console);
        }
        Command::Report(args) => {
            commands::report::run(&args.options(&shared, &config, round), round, console)
        }
        Command::Metrics(args) => {
            let options = commands::metrics::Options {
                is_sent: args.destinations.is_given(),
                paths: args.paths,
                until_free: config.until_free,
            };
            commands::metrics::run(
                &options,
                &args.destinations.publisher(&config, supervisor)?,
                round,
                console,
            )
        }
        Command::Doctor(args) => {
            let reach = reach::reach(&args.paths, &Default::default(), &shared, &config, round);
            commands::doctor::run(&reach, round, console)
        }
        Command::Demo(args) if args.top => {
            commands::demo::run_top(args.keep, !shared.dry_run, round, &watchdog, console)
        }
        Command::Demo(args) => commands::demo::run(
            args.keep,
            reach::clean_command(&shared, false),
            round,
            console,
        ),
    }?;
    console.out.flush()?;
    // As a container's first process, a command that does not look out for a signal just ends early.
    Ok(match supervisor.signal() {
        Some(signal) if !catches_signals => Status::Signal(signal),
        _ => status,
    })
}

/// The config's exclusions protect files, and must not hide them from plain `du`. The demo is the same anywhere.
fn reads_config(command: &Command) -> bool {
    match command {
        Command::Du(args) => args.by.is_some(),
        Command::Demo(_) => false,
        _ => true,
    }
}

fn style(shared: &Shared, stream: &(impl RawStream + AsFd)) -> TextStyle {
    let colour = match shared.color {
        ColorChoice::Auto => anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never,
        choice => choice == ColorChoice::Always,
    };
    TextStyle {
        colour,
        quiet: shared.quiet,
        verbose: shared.verbose,
        is_terminal: stream.is_terminal(),
        columns: columns(stream),
    }
}

fn columns(stream: impl AsFd) -> usize {
    let stated = std::env::var("COLUMNS")
        .ok()
        .and_then(|text| text.parse().ok());
    let measured = || Some(rustix::termios::tcgetwinsize(stream).ok()?.ws_col.into());
    stated.or_else(measured).unwrap_or(0).max(LEAST_COLUMNS)
}
