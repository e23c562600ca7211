//! `--exclude`, with the meaning that GNU du gives it. The search and every walk use this one matcher.

use crate::named::Named;
use crate::spark::kinds::Kind;
use crate::spark::names::UUID_LEN;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What a table puts in place of a part of a name that is too long.
pub const ELLIPSIS: char = '…';

#[derive(Clone, Debug, Default)]
pub struct Exclude {
    patterns: Arc<[Pattern]>,
    globs: GlobSet,
    /// For each glob, the index of its pattern.
    sources: Vec<usize>,
    aliases: Vec<Alias>,
}

#[derive(Debug)]
struct Pattern {
    text: String,
    has_matched: AtomicBool,
}

/// Another way to spell a directory. Paths are resolved before they are walked, and a pattern may not be.
#[derive(Clone, Debug)]
pub struct Alias {
    pub real: PathBuf,
    pub spelled: PathBuf,
}

pub(super) fn without_last_slash(pattern: &str) -> &str {
    if pattern.len() > 1 {
        pattern.trim_end_matches('/')
    } else {
        pattern
    }
}

/// The pattern for all that a name stands for, if it is one that a table has shortened.
fn unabridged(pattern: &str) -> Option<String> {
    if let Some(end) = pattern.strip_prefix(ELLIPSIS) {
        return Some(format!("*{end}"));
    }
    let name = pattern.rsplit('/').next()?;
    let mut prefixes = Kind::ALL.iter().filter_map(|kind| kind.prefix());
    let start_of_id = prefixes.find_map(|prefix| name.strip_prefix(prefix))?;
    let is_short_id = (8..UUID_LEN).contains(&start_of_id.len())
        && start_of_id
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_short_id.then(|| format!("{pattern}*"))
}

/// What else an operator may mean by it: a path with `//`, `/./` or brackets in it, or a short name.
fn other_readings(pattern: &str) -> Vec<String> {
    let tidy: PathBuf = Path::new(pattern).components().collect();
    let tidy = tidy.to_string_lossy().into_owned();
    // A `*` or a `?` matches itself as it is.
    let literal = ['\\', '[', ']', '{', '}']
        .iter()
        .fold(tidy.clone(), |text, special| {
            text.replace(*special, &format!("\\{special}"))
        });
    let mut readings = vec![tidy, literal];
    readings.dedup();
    let whole: Vec<_> = readings.iter().filter_map(|it| unabridged(it)).collect();
    readings.retain(|reading| reading != pattern);
    [readings, whole].concat()
}

impl Exclude {
    pub fn new(patterns: &[String]) -> Result<Self, globset::Error> {
        Self::build(patterns.iter().map(String::as_str), other_readings)
    }

    fn build<'a>(
        patterns: impl Iterator<Item = &'a str> + Clone,
        also: fn(&str) -> Vec<String>,
    ) -> Result<Self, globset::Error> {
        let (mut set, mut sources) = (GlobSetBuilder::new(), Vec::new());
        for (index, pattern) in patterns.clone().map(without_last_slash).enumerate() {
            for spelling in [pattern.to_owned()].into_iter().chain(also(pattern)) {
                // A pattern may match from the start of the path, or after any slash.
                for anchored in [format!("*/{spelling}"), spelling] {
                    set.add(GlobBuilder::new(&anchored).backslash_escape(true).build()?);
                    sources.push(index);
                }
            }
        }
        let unmatched = |text: &str| Pattern {
            text: text.into(),
            has_matched: false.into(),
        };
        Ok(Self {
            patterns: patterns.map(unmatched).collect(),
            globs: set.build()?,
            sources,
            aliases: Vec::new(),
        })
    }

    /// Also matches paths under these other spellings.
    pub fn with_aliases(mut self, aliases: impl IntoIterator<Item = Alias>) -> Self {
        self.aliases.extend(
            aliases
                .into_iter()
                .filter(|alias| alias.real != alias.spelled),
        );
        self
    }

    /// Returns a matcher for the same patterns that takes them and paths only as they are spelled, as GNU du
    /// does.
    pub fn as_written(&self) -> Result<Self, globset::Error> {
        Self::build(self.patterns.iter().map(|pattern| &*pattern.text), |_| {
            Vec::new()
        })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn matches(&self, path: &Path) -> bool {
        let matches_respelled = |alias: &Alias| match path.strip_prefix(&alias.real) {
            Ok(rest) if rest.as_os_str().is_empty() => alias
                .spelled
                .ancestors()
                .any(|dir| self.matches_spelling(dir)),
            Ok(rest) => self.matches_spelling(&alias.spelled.join(rest)),
            Err(_) => false,
        };
        if self.is_empty() {
            return false;
        }
        // Every spelling is tried, so that each pattern that matches is known to have matched.
        let respelled = self.aliases.iter().map(matches_respelled);
        respelled.fold(self.matches_spelling(path), |any, this| any | this)
    }

    fn matches_spelling(&self, path: &Path) -> bool {
        if !self.globs.is_match(path) {
            return false;
        }
        for glob in self.globs.matches(path) {
            self.patterns[self.sources[glob]]
                .has_matched
                .store(true, Relaxed);
        }
        true
    }

    /// Whether this pattern has matched anything that was looked at so far.
    pub fn has_matched(&self, text: &str) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.text == text && pattern.has_matched.load(Relaxed))
    }
}
