//! How text is laid out on the stream that it goes to.

use super::flags::shared::SharedArgs;
use crate::output::style::{LEAST_COLUMNS, TextStyle};
use anstream::stream::RawStream;
use clap::ColorChoice;
use std::os::fd::AsFd;

pub fn style(shared: &SharedArgs, stream: &(impl RawStream + AsFd)) -> TextStyle {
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
