//! Refuses command lines that parse, but that would take away the protection which their writer meant to give.

use super::args::Cli;
use crate::fs::Links;
use crate::host::{Host, is_gone};
use crate::model::parsed::yes_or_no;
use crate::model::shell_word;
use crate::named::Named;
use crate::spark::kinds::{Kind, kind_of_dir};
use anyhow::{Result, bail, ensure};
use clap::CommandFactory;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Fails if a switch is followed by what looks like its value. `--no-shuffle-service false` would turn the flag
/// on, and take `false` for a PATH.
pub fn refuse_values_after_switches(words: &[OsString], host: &dyn Host) -> Result<()> {
    let cli = Cli::command();
    let before_paths = words.iter().take_while(|word| *word != "--");
    let words: Vec<_> = before_paths.map(|word| word.to_string_lossy()).collect();
    for pair in words.windows(2) {
        let (Some(name), next) = (pair[0].strip_prefix("--"), &*pair[1]) else {
            continue;
        };
        let clean = cli.find_subcommand("clean").into_iter();
        let mut flags = cli
            .get_arguments()
            .chain(clean.flat_map(clap::Command::get_arguments));
        let Some(flag) = flags.find(|flag| flag.get_long() == Some(name)) else {
            continue;
        };
        let takes_equals = flag.is_require_equals_set();
        if !takes_equals && !matches!(name, "delete" | "discover") {
            continue;
        }
        // A digit, a letter or a kind's name counts as a value only if no such path exists, since disks are
        // often numbered and a folder may have a kind's name.
        let is_no_path = || !host.exists(Path::new(next));
        if name == "also" && next.split(',').all(|kind| Kind::from_name(kind).is_some()) {
            ensure!(
                !is_no_path(),
                "write --also={next}: on its own, --also takes its five usual kinds"
            );
        }
        let value = match yes_or_no(next) {
            Some(value) => value,
            None => match abbreviated(next) {
                Some(value) if is_no_path() => value,
                _ => continue,
            },
        };
        if takes_equals && name != "also" {
            bail!(
                "write --{name}={value}: on its own --{name} is true, and `{next}` would be a PATH"
            );
        }
        bail!(
            "--{name} takes no `{next}`: leave it out to turn it off, or write ./{next} for a PATH"
        );
    }
    Ok(())
}

/// Fails if `--active-apps-command` is given twice. The last would win, and the applications in the first one's
/// list would look ended.
pub fn refuse_second_apps_command(words: &[OsString]) -> Result<()> {
    let is_the_flag = |word: &&OsString| {
        word.as_encoded_bytes().split(|byte| *byte == b'=').next() == Some(b"--active-apps-command")
    };
    let before_paths = words.iter().take_while(|word| *word != "--");
    ensure!(
        before_paths.filter(is_the_flag).count() <= 1,
        "give --active-apps-command once, and join several commands with &&"
    );
    Ok(())
}

/// Reads a yes or a no that could also be a folder's name, such as `1` or `n`, or that has a space before its
/// `=`.
fn abbreviated(word: &str) -> Option<bool> {
    match word.to_lowercase().as_str() {
        "1" | "y" | "t" => Some(true),
        "0" | "n" | "f" => Some(false),
        word => Some(yes_or_no(word.strip_prefix('=')?).unwrap_or(false)),
    }
}

/// Fails if a PATH looks like a second pattern for `--exclude` or `--keep-app`, each of which takes one. The
/// shell makes several out of `--exclude /data/keep*`. `roots` are the config's.
pub fn refuse_second_patterns(
    words: &[OsString],
    paths: &[PathBuf],
    roots: &[PathBuf],
    host: &dyn Host,
) -> Result<()> {
    let is_scratch = |path: &Path| kind_of_dir(&Path::new(".").join(path)).is_some();
    let is_searched_anyway = |path: &Path| {
        let mut searched = paths.iter().chain(roots);
        searched.any(|other| is_inside(path, other))
    };
    for (_, path) in patterns_before_paths("--keep-app", words, paths) {
        ensure!(
            path.is_absolute() || !is_missing(path, host),
            "--keep-app takes one pattern, so {} would be a PATH; repeat --keep-app, or put a name with spaces in quotes",
            shell_word(path)
        );
    }
    for (pattern, path) in patterns_before_paths("--exclude", words, paths) {
        // Only a bare relative path is suspect. A disk that has failed is missing too, but a cron job gives its
        // whole path.
        let is_no_path = path.is_relative() && !path.starts_with(".") && is_missing(path, host);
        let are_alike = pattern.components().count() == path.components().count()
            && !paths.iter().any(|path| path == pattern)
            && host.exists(pattern);
        let is_beside_it = pattern.parent() == path.parent();
        let is_another_match = are_alike
            && (is_beside_it
                || is_scratch(pattern) && is_scratch(path)
                || is_searched_anyway(path));
        ensure!(
            !is_no_path && !is_another_match,
            "--exclude takes one pattern, so {} would be a PATH; put the pattern in quotes, repeat --exclude, or give the PATHs first",
            shell_word(path)
        );
    }
    Ok(())
}

/// Each value of `option` that a PATH directly follows, with that PATH.
fn patterns_before_paths<'a>(
    option: &'a str,
    words: &'a [OsString],
    paths: &'a [PathBuf],
) -> impl Iterator<Item = (&'a Path, &'a Path)> {
    (0..words.len()).filter_map(move |at| {
        let (pattern, next) = match &words[at..] {
            [flag, pattern, next, ..] if flag == option => (Path::new(pattern), next),
            [joined, next, ..] => (
                Path::new(joined.to_str()?.strip_prefix(option)?.strip_prefix('=')?),
                next,
            ),
            _ => return None,
        };
        let path = paths.iter().find(|path| path.as_os_str() == next)?;
        Some((pattern, path.as_path()))
    })
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    let whole = |path| std::path::absolute(path).ok();
    whole(path)
        .zip(whole(folder))
        .is_some_and(|(path, folder)| path != folder && path.starts_with(folder))
}

/// True only if the path is known to be absent. One that hangs or is forbidden may well be there.
fn is_missing(path: &Path, host: &dyn Host) -> bool {
    host.stat(path, Links::Refuse)
        .is_err_and(|error| is_gone(&error))
}
