//! Follows a script's commands in order, and keeps track of which of them may run.

use super::expand::{Expander, Variable, is_name};
use super::script::{AssignedValue, Invocation, Script, ScriptLine, Starter};
use super::split::{self, Joint, SimpleCommand};
use crate::fs::Links;
use crate::host::{Host, is_gone};
use std::collections::HashMap;
use std::path::Path;

/// The most files that one script may read in, itself included.
const MOST_FILES: usize = 16;

/// The most values that are kept for one variable, when it is set on branches that cannot be told apart.
const MOST_VALUES: usize = 16;

/// Whether something holds. The variants are in this order so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    fn of(known: Option<bool>) -> Self {
        known.map_or(
            Self::Maybe,
            |known| if known { Self::Yes } else { Self::No },
        )
    }

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

/// An `if`, a loop, a `case` or a pair of braces that has been opened.
struct OpenBlock {
    /// Whether the part that we are in runs.
    runs: Truth,
    /// Whether an `else` would.
    otherwise: Truth,
}

struct ScriptReader<'a> {
    host: &'a dyn Host,
    starter: Starter,
    /// Our own values of the variables that say where Spark and Hadoop are.
    inherited: HashMap<&'static str, String>,
    script: Script,
    blocks: Vec<OpenBlock>,
    /// Whether the last command succeeded.
    status: Truth,
    files: usize,
    has_exited: bool,
    /// Whether the next brace opens a function's body.
    is_defining: bool,
}

impl Script {
    pub fn read(host: &dyn Host, file: &Path, starter: Starter) -> std::io::Result<Self> {
        let names = ["SPARK_HOME", "SPARK_CONF_DIR", "HADOOP_HOME"].into_iter();
        let inherited = names.filter_map(|name| Some((name, host.variable(name)?)));
        let mut reader = ScriptReader {
            host,
            starter,
            inherited: inherited.collect(),
            script: Self::default(),
            blocks: Vec::new(),
            status: Truth::Maybe,
            files: 0,
            has_exited: false,
            is_defining: false,
        };
        reader.file(file)?;
        Ok(reader.script)
    }
}

impl ScriptReader<'_> {
    fn file(&mut self, file: &Path) -> std::io::Result<()> {
        self.files += 1;
        let text = self
            .host
            .read_text(file)?
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        for command in split::commands(&text) {
            if self.has_exited {
                break;
            }
            self.command(&command, file);
        }
        Ok(())
    }

    fn block_runs(&self) -> Truth {
        self.blocks.last().map_or(Truth::Yes, |block| block.runs)
    }

    fn command(&mut self, command: &SimpleCommand, file: &Path) {
        let line = ScriptLine {
            file: file.into(),
            number: command.line,
        };
        let is_reached = match command.joint {
            Joint::None => Truth::Yes,
            Joint::And => self.status,
            Joint::Or => self.status.not(),
        };
        if command.opens_a_function || command.words[0] == "function" {
            self.is_defining = true;
        }
        let mut words = &command.words[..];
        while let [first, rest @ ..] = words
            && self.keyword(first, rest, is_reached, &line)
        {
            words = match *first {
                "for" | "case" => &[],
                "function" => rest.get(1..).unwrap_or_default(),
                _ => rest,
            };
        }
        let runs = self.block_runs().min(is_reached);
        if words.is_empty() || runs == Truth::No || command.opens_a_function {
            return;
        }
        let before = self.status;
        let own = match words {
            ["!", rest @ ..] => self.simple_command(rest, runs, line).not(),
            _ => self.simple_command(words, runs, line),
        };
        self.status = match command.joint {
            Joint::None => own,
            Joint::And => before.min(own),
            Joint::Or => before.max(own),
        };
    }

    /// Opens or closes a block if `word` is one of the shell's keywords. Returns whether it is.
    fn keyword(&mut self, word: &str, rest: &[&str], is_reached: Truth, line: &ScriptLine) -> bool {
        let runs = self.block_runs().min(is_reached);
        let mut open = |runs| {
            self.blocks.push(OpenBlock {
                runs,
                otherwise: runs,
            })
        };
        match word {
            "{" if std::mem::take(&mut self.is_defining) => open(runs.min(Truth::Maybe)),
            "if" | "{" => open(runs),
            "while" | "until" | "case" => open(runs.min(Truth::Maybe)),
            "for" => {
                open(runs.min(Truth::Maybe));
                if let Some(name) = rest.first() {
                    self.assign(name, None, Truth::Yes, line);
                }
            }
            "then" | "elif" | "else" => {
                if let Some(block) = self.blocks.last_mut() {
                    block.runs = block.otherwise;
                    if word == "then" {
                        block.runs = block.runs.min(self.status);
                        block.otherwise = block.otherwise.min(self.status.not());
                    }
                }
            }
            "fi" | "done" | "esac" | "}" => {
                self.blocks.pop();
                self.status = Truth::Maybe;
            }
            "do" | "function" => {}
            _ => return false,
        }
        true
    }

    fn with_expander<T>(&self, work: impl FnOnce(&Expander) -> T) -> T {
        let variable =
            |name: &str| match (self.script.values(name).last(), self.inherited.get(name)) {
                (Some(value), _) => value
                    .text
                    .as_deref()
                    .map_or(Variable::Unresolved, Variable::Is),
                (None, Some(text)) => Variable::Is(text),
                (None, None) => Variable::NotSet,
            };
        work(&Expander {
            variable: &variable,
            has_bare_environment: self.starter == Starter::Cron,
        })
    }

    fn assign(&mut self, name: &str, text: Option<String>, runs: Truth, line: &ScriptLine) {
        let values = self.script.variables.entry(name.into()).or_default();
        if runs == Truth::Yes || values.len() == MOST_VALUES {
            values.clear();
        }
        values.push(AssignedValue {
            text,
            line: line.clone(),
        });
    }

    /// Marks these variables as set to something that only a real shell could work out.
    fn lose_track_of<'w>(
        &mut self,
        names: impl IntoIterator<Item = &'w str>,
        runs: Truth,
        line: &ScriptLine,
    ) {
        for name in names.into_iter().filter(|name| is_name(name)) {
            self.assign(name, None, runs, line);
        }
    }

    /// Carries out `word` if it is `NAME=value` or `NAME+=value`. Returns whether it is.
    fn assignment(&mut self, word: &str, runs: Truth, line: &ScriptLine) -> bool {
        let Some((name, value)) = word.split_once('=') else {
            return false;
        };
        let (name, value) = match name.strip_suffix('+') {
            Some(name) => (name, format!("${{{name}-}}{value}")),
            None => (name, value.into()),
        };
        if is_name(name) {
            let text = self.with_expander(|expander| expander.text(&value));
            self.assign(name, text, runs, line);
        }
        is_name(name)
    }

    /// Follows one command that is not a keyword. Returns whether it succeeds.
    fn simple_command(&mut self, mut words: &[&str], runs: Truth, line: ScriptLine) -> Truth {
        while let [first, rest @ ..] = words
            && self.assignment(first, runs, &line)
        {
            words = rest;
        }
        match words {
            [] | ["true", ..] => return Truth::Yes,
            [
                "export" | "readonly" | "declare" | "typeset" | "local",
                rest @ ..,
            ] => {
                for word in rest {
                    self.assignment(word, runs, &line);
                }
            }
            // `: ${NAME:=default}` is the usual way to set a default.
            [":", word] => {
                let inside = word.trim_matches('"').strip_prefix("${");
                if let Some((name, _)) = inside.and_then(|inside| inside.split_once('=')) {
                    self.assignment(
                        &format!("{}={word}", name.trim_end_matches(':')),
                        runs,
                        &line,
                    );
                }
            }
            ["unset", names @ ..] if runs == Truth::Yes => {
                names
                    .iter()
                    .for_each(|name| drop(self.script.variables.remove(*name)));
            }
            ["read", names @ ..] => self.lose_track_of(names.iter().copied(), runs, &line),
            ["printf", "-v", name, ..] => self.lose_track_of([*name], runs, &line),
            ["eval", text @ ..] if self.starter == Starter::Spark => {
                let parts = text
                    .iter()
                    .flat_map(|word| word.split([' ', '"', '\'', ';']));
                let names = parts.filter_map(|part| Some(part.split_once('=')?.0));
                self.lose_track_of(names, runs, &line);
            }
            ["exit", ..] => self.has_exited = runs == Truth::Yes,
            ["." | "source", file, ..] => self.source(file, runs, line),
            ["[", test @ .., "]"] | ["[[", test @ .., "]]"] | ["test", test @ ..] => {
                return self.test(test);
            }
            _ if self.starter == Starter::Cron => {
                let expand =
                    |word: &&str| match self.with_expander(|expander| expander.fields(word)) {
                        Some(fields) => fields.into_iter().map(Ok).collect(),
                        None => vec![Err((*word).to_owned())],
                    };
                let words = words.iter().flat_map(expand).collect();
                self.script.invocations.push(Invocation { words, line });
            }
            _ => {}
        }
        Truth::Maybe
    }

    fn source(&mut self, word: &str, runs: Truth, line: ScriptLine) {
        let file = self.with_expander(|expander| expander.text(word));
        let file = file.filter(|file| file.starts_with('/') && self.files < MOST_FILES);
        self.blocks.push(OpenBlock {
            runs,
            otherwise: runs,
        });
        let is_read = file.is_some_and(|file| {
            self.file(file.as_ref())
                .err()
                .is_none_or(|error| is_gone(&error))
        });
        self.blocks.pop();
        if !is_read {
            self.script.unread.push(line);
        }
    }

    fn test(&self, words: &[&str]) -> Truth {
        let text = |word: &str| self.with_expander(|expander| expander.text(word));
        let is_same = |left, right| {
            Truth::of(
                text(left)
                    .zip(text(right))
                    .map(|(left, right)| left == right),
            )
        };
        let is_empty = |word| Truth::of(text(word).map(|text| text.is_empty()));
        match *words {
            ["!", ref rest @ ..] if rest.first() != Some(&"!") => self.test(rest).not(),
            [_, _, pattern] if pattern.contains(['*', '?', '[']) => Truth::Maybe,
            [left, "=" | "==", right] => is_same(left, right),
            [left, "!=", right] => is_same(left, right).not(),
            ["-z", word] => is_empty(word),
            ["-n", word] => is_empty(word).not(),
            [test @ ("-e" | "-f" | "-d" | "-r" | "-s" | "-x"), word] => {
                let path = text(word).filter(|path| path.starts_with('/'));
                Truth::of(path.and_then(|path| self.file_test(test, path.as_ref())))
            }
            _ => Truth::Maybe,
        }
    }

    fn file_test(&self, test: &str, path: &Path) -> Option<bool> {
        match self.host.stat(path, Links::Follow) {
            Ok(stat) => Some(match test {
                "-f" => stat.is_file(),
                "-d" => stat.is_dir(),
                "-s" => stat.size > 0,
                "-x" => stat.mode & 0o111 != 0,
                _ => true,
            }),
            Err(error) if is_gone(&error) => Some(false),
            Err(_) => None,
        }
    }
}
