//! The `clean` command that a report suggests, quoted for a shell.

use super::paste::same_rights;
use crate::model::parsed::yes_or_no;
use crate::model::shell_word;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The flags that are no part of the evidence or the policy.
const ONLY_FOR_CLEAN: [&str; 8] = [
    "discover",
    "user",
    "app",
    "trim",
    "also",
    "until-free",
    "rate",
    "journal",
];

/// The flags that keep something, and whose value may be a path from the working directory.
const PROTECTING_BY_PATH: [&str; 4] = ["config", "exclude", "log", "shuffle-db"];

/// The flags of the `clean` that reaches the same verdicts as this run.
#[derive(Clone, Debug, Default)]
pub struct CleanCommand {
    /// Each flag's name, and the text for it and its value.
    flags: Vec<(String, String)>,
    has_a_placeholder: bool,
    has_a_relative_path: bool,
}

impl CleanCommand {
    /// Adds `--name VALUE` once for each value.
    pub fn flag(&mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        for value in values {
            self.has_a_relative_path |=
                PROTECTING_BY_PATH.contains(&name) && Path::new(&value).is_relative();
            let looks_like_a_flag = value.as_ref().as_encoded_bytes().starts_with(b"-");
            let separator = if looks_like_a_flag { '=' } else { ' ' };
            self.flags.push((
                name.into(),
                format!("--{name}{separator}{}", shell_word(value)),
            ));
        }
    }

    /// Adds a flag whose value the user must put in.
    pub fn placeholder(&mut self, name: &str, text: &str) {
        self.flag(name, [text]);
        self.has_a_placeholder = true;
    }

    /// Whether it means the same in any shell on this node. From another folder, a relative `--exclude` would
    /// protect something else.
    pub fn can_be_saved(&self) -> bool {
        !self.has_a_placeholder && !self.has_a_relative_path
    }

    /// Adds `--name` or `--name=false`, or nothing if the switch was not stated.
    pub fn switch(&mut self, name: &str, stated: Option<bool>) {
        match stated {
            Some(true) => self.word(name, format!("--{name}")),
            Some(false) => self.word(name, format!("--{name}=false")),
            None => {}
        }
    }

    /// Adds a flag whose `text` is already as it is to be typed.
    pub fn word(&mut self, name: &str, text: String) {
        self.flags.push((name.into(), text));
    }

    /// Returns the whole command line. The flags in `more` replace our own flags of the same names.
    pub fn with(&self, more: &[String], paths: &[PathBuf]) -> String {
        self.line("clean --delete", |_| true, more, paths)
    }

    /// Returns the command line of one that only looks, such as `explain APP_ID`, with the same evidence.
    pub fn to_look(&self, command: &str, paths: &[PathBuf]) -> String {
        self.line(command, |name| !ONLY_FOR_CLEAN.contains(&name), &[], paths)
    }

    fn line(
        &self,
        command: &str,
        takes: impl Fn(&str) -> bool,
        more: &[String],
        paths: &[PathBuf],
    ) -> String {
        let is_replaced = |name: &str| {
            let mut names = more
                .iter()
                .filter_map(|word| word.strip_prefix("--")?.split('=').next());
            names.any(|other| other == name)
        };
        let kept = self
            .flags
            .iter()
            .filter(|(name, _)| takes(name) && !is_replaced(name));
        let mut words = vec![format!("{}sparkdirs {command}", same_rights())];
        words.extend(kept.map(|(_, text)| text.clone()));
        words.extend(more.iter().map(|word| quoted_flag(word)));
        let could_be_misread = |path: &PathBuf| {
            let text = path.to_string_lossy();
            text.starts_with('-') || yes_or_no(&text).is_some()
        };
        if paths.iter().any(could_be_misread) {
            words.push("--".into());
        }
        words.extend(paths.iter().map(shell_word));
        words.join(" ")
    }
}

/// Quotes `word` for a shell unless it is a flag. A flag is our own text, and only a value can hold anything.
fn quoted_flag(word: &str) -> String {
    if word.starts_with("--") {
        word.into()
    } else {
        shell_word(word)
    }
}
