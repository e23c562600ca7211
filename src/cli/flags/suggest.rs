//! The ways in which a suggested `clean` can repeat a flag that was given to this run.

use crate::diagnose::steps::wording::also_list;
use crate::evidence::logs::is_pipe;
use crate::model::Span;
use crate::output::clean_command::CleanCommand;
use crate::spark::kinds::Kind;
use std::ffi::OsStr;
use std::num::NonZeroU32;
use std::path::PathBuf;

/// Does not repeat the flag. It is for one that changes neither a verdict nor what a deletion leaves on record.
pub fn left_out<T>(_: &mut CleanCommand, _: &str, _: &T) {}

pub fn as_given(
    command: &mut CleanCommand,
    name: &str,
    values: impl IntoIterator<Item = impl AsRef<OsStr>>,
) {
    command.flag(name, values);
}

pub fn as_a_switch(command: &mut CleanCommand, name: &str, value: &Option<bool>) {
    command.switch(name, *value);
}

pub fn as_a_duration(command: &mut CleanCommand, name: &str, span: &Option<Span>) {
    command.flag(
        name,
        span.map(|span| humantime::format_duration(span.0).to_string()),
    );
}

pub fn as_a_number(command: &mut CleanCommand, name: &str, number: &Option<NonZeroU32>) {
    command.flag(name, number.map(|number| number.to_string()));
}

pub fn as_kinds(command: &mut CleanCommand, name: &str, kinds: &Option<Vec<Kind>>) {
    match kinds.as_deref() {
        None => {}
        Some([]) => command.switch(name, Some(true)),
        Some(kinds) => command.word(name, also_list(kinds)),
    }
}

/// Repeats each log, with a placeholder for a pipe. A pipe cannot be read again, and without its evidence more
/// would be deleted. The placeholder is a gap until it is replaced.
pub fn as_logs(command: &mut CleanCommand, name: &str, logs: &[PathBuf]) {
    for log in logs {
        match is_pipe(log) {
            true => command.placeholder(name, "THE_PIPED_LOG"),
            false => command.flag(name, [log]),
        }
    }
}

/// Repeats each address, with a placeholder for one that has a query. That may hold a token, and a saved scan is
/// passed around. The placeholder is refused until it is replaced.
pub fn as_addresses(command: &mut CleanCommand, name: &str, addresses: &[String]) {
    for address in addresses {
        match address.contains('?') {
            true => command.placeholder(name, "URL"),
            false => command.flag(name, [address]),
        }
    }
}

/// Gives a placeholder for a shell command, whose text may hold a password. The placeholder fails, and so frees
/// nothing.
pub fn as_a_placeholder(command: &mut CleanCommand, name: &str, given: &Option<String>) {
    if given.is_some() {
        command.placeholder(name, "false # put your command here");
    }
}
