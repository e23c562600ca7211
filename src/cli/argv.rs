//! Reads the command line before and after the parser does: it finds the command, and shortens complaints.

use super::args::Cli;
use clap::CommandFactory;
use std::ffi::OsString;

/// Puts the command, or else `scan`, before every flag. The parser would otherwise let a repeatable
/// flag after the command replace the same flag before it, and so drop an `--exclude`.
pub fn with_command_first(mut words: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let takes_value = |word: &str| {
        let mut flags = cli
            .get_arguments()
            .chain(cli.get_subcommands().flat_map(clap::Command::get_arguments));
        flags.any(|flag| {
            flag.get_long()
                .is_some_and(|long| word.strip_prefix("--") == Some(long))
                && flag.get_action().takes_values()
                && !flag.is_require_equals_set()
        })
    };
    let mut at = 1;
    while let Some(word) = words
        .get(at)
        .map(|word| word.to_string_lossy())
        .filter(|word| word != "--")
    {
        if word == "help" && at == 1 || matches!(&*word, "-h" | "--help" | "-V" | "--version") {
            return words;
        } else if cli.find_subcommand(&*word).is_some() || is_mistyped_command(&cli, &word) {
            words[1..=at].rotate_right(1);
            return words;
        } else if !word.starts_with('-') {
            break;
        }
        at += 1 + usize::from(takes_value(&word));
    }
    words.insert(words.len().min(1), "scan".into());
    words
}

/// True if `word` is one typing error from a command, and is no path. The parser then suggests the right one.
fn is_mistyped_command(cli: &clap::Command, word: &str) -> bool {
    let is_near = |command: &clap::Command| {
        word.len() > 3 && strsim::damerau_levenshtein(command.get_name(), &word.to_lowercase()) <= 1
    };
    word.chars().all(char::is_alphabetic)
        && cli.get_subcommands().any(is_near)
        && !std::path::Path::new(word).exists()
}

/// The parser's complaint and its suggestion, without the usage that follows.
pub fn in_one_line(error: &clap::Error, words: &[OsString]) -> String {
    let is_run = words.get(1).is_some_and(|command| command == "run");
    if is_run
        && words
            .iter()
            .skip_while(|word| *word != "--")
            .nth(1)
            .is_none()
    {
        return "the job comes after `--`: sparkdirs run [OPTIONS] [PATH]... -- COMMAND".into();
    }
    let text = error.to_string();
    if text.contains("unexpected argument '--delete'") {
        return "only `clean` and `watch` take --delete: sparkdirs clean PATH --delete".into();
    }
    let lines = text.lines().take_while(|line| {
        !line.starts_with("Usage:") && !line.starts_with("For more information")
    });
    let words: Vec<_> = lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    format!(
        "{} (see --help)",
        words
            .join(" ")
            .trim_start_matches("error: ")
            .replace(" tip: ", "; ")
    )
}
