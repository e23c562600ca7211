//! One rule of another cleaner: what it reaches, and what to add so that it does not.

use crate::fs::Mounts;
use crate::host::Host;
use crate::model::{printable, shell_word};
use globset::{GlobBuilder, GlobSet};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cleaner {
    Tmpfiles,
    Tmpwatch,
    Tmpreaper,
}

#[derive(Clone, Debug)]
pub struct AgeRule {
    pub cleaner: Cleaner,
    pub file: PathBuf,
    /// The folder that it cleans, as the rule spells it.
    pub top: PathBuf,
    /// Everything below a match is cleaned.
    cleaned: GlobSet,
    /// The cleaner does not go into a match.
    spared: GlobSet,
    /// Where `top` really is, which is where we know the scratch to be.
    real_top: PathBuf,
}

/// A pattern that matches only `path`.
pub fn literally(path: &Path) -> OsString {
    let mut pattern = Vec::new();
    for byte in path.as_os_str().as_bytes() {
        if br"\*?[]{}".contains(byte) {
            pattern.push(b'\\');
        }
        pattern.push(*byte);
    }
    OsString::from_vec(pattern)
}

/// Escapes the braces in `pattern`, for a cleaner that matches with `fnmatch`, to which a brace is just a
/// character.
pub fn without_alternatives(pattern: &str) -> String {
    let unescaped = pattern.replace("\\{", "{").replace("\\}", "}");
    unescaped.replace('{', "\\{").replace('}', "\\}")
}

/// Compiles patterns in which a wildcard never matches a slash. One that is not valid is left out.
pub fn globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> GlobSet {
    let mut globs = Vec::new();
    for pattern in patterns {
        // To these cleaners `**` is one name too.
        let tidy: PathBuf = Path::new(&pattern.as_ref().replace("**", "*"))
            .components()
            .collect();
        let tidy = tidy.to_string_lossy();
        globs.extend(
            GlobBuilder::new(&tidy)
                .literal_separator(true)
                .empty_alternates(true)
                .build()
                .ok(),
        );
    }
    GlobSet::new(globs).unwrap_or_default()
}

impl AgeRule {
    /// Makes the rule in `file` that cleans `top`. `pattern` is `top` as a glob.
    pub fn new(
        host: &dyn Host,
        cleaner: Cleaner,
        file: &Path,
        (top, pattern): (&str, &str),
        spared: GlobSet,
    ) -> Self {
        // tmpreaper leaves a link alone, which is why its job says `/tmp/.`.
        let follows_last_link = match cleaner {
            Cleaner::Tmpfiles => false,
            Cleaner::Tmpwatch => true,
            Cleaner::Tmpreaper => top.ends_with("/.") || top.ends_with('/'),
        };
        let top: PathBuf = Path::new(top).components().collect();
        let real_top = match top.parent().zip(top.file_name()) {
            Some((parent, name)) if !follows_last_link => {
                host.real_path(parent).map(|real| real.join(name))
            }
            _ => host.real_path(&top),
        };
        Self {
            cleaner,
            file: file.into(),
            cleaned: globs([pattern]),
            spared,
            real_top: real_top.unwrap_or(top.clone()),
            top,
        }
    }

    /// The path by which the cleaner comes to `real`.
    fn spelling_of(&self, real: &Path) -> PathBuf {
        match real.strip_prefix(&self.real_top) {
            Ok(rest) => self.top.components().chain(rest.components()).collect(),
            Err(_) => real.into(),
        }
    }

    /// Whether it deletes old files in the scratch directory `dir`.
    pub fn covers(&self, dir: &Path, mounts: &Mounts) -> bool {
        let a_block = dir.join("00/shuffle_0_0_0.data");
        for real in a_block.ancestors() {
            let spelled = self.spelling_of(real);
            if real != a_block && self.cleaned.is_match(&spelled) {
                return true;
            }
            // tmpreaper knows what it protects by inode, so any spelling will do.
            let is_spared = self.spared.is_match(&spelled)
                || (self.cleaner == Cleaner::Tmpreaper && self.spared.is_match(real));
            // None of them crosses into another mount.
            if is_spared || mounts.at(real).is_some() {
                return false;
            }
        }
        false
    }

    /// Whether it is a tmpfiles line for the scratch directory itself, which no other line overrides.
    pub fn singles_out(&self, dir: &Path) -> bool {
        let names = |real: &Path| self.cleaned.is_match(self.spelling_of(real));
        self.cleaner == Cleaner::Tmpfiles && (names(dir) || names(&dir.join("00")))
    }

    /// The sentence that says where the text from [`Self::exclusion`] belongs.
    pub fn where_to_add(&self) -> String {
        match self.cleaner {
            Cleaner::Tmpfiles => "Add to /etc/tmpfiles.d/spark.conf:".into(),
            Cleaner::Tmpwatch | Cleaner::Tmpreaper => {
                format!("Add to the command in {}:", self.file.display())
            }
        }
    }

    /// The text that spares what starts with `prefix` in `folder`. A job's user may have named that folder.
    pub fn exclusion(&self, folder: &Path, prefix: &str) -> String {
        let pattern = Path::new(&literally(&self.spelling_of(folder))).join(format!("{prefix}*"));
        match self.cleaner {
            Cleaner::Tmpfiles => format!("x {}", tmpfiles_field(&pattern)),
            Cleaner::Tmpwatch => format!("-X {}", shell_word(pattern)),
            Cleaner::Tmpreaper => format!("--protect {}", shell_word(pattern)),
        }
    }
}

/// Writes `pattern` as the path of a tmpfiles line. Releases of systemd differ on C escapes in a path, so
/// what cannot be written is matched by a wildcard. The line is also kept harmless in a here-document.
fn tmpfiles_field(pattern: &Path) -> String {
    let (text, mut field) = (pattern.to_string_lossy(), String::new());
    for c in text.chars() {
        match c {
            '\\' | '"' => field.extend(['\\', c]),
            '%' => field += "%%",
            '$' => field += "[$]",
            '`' => field.push('?'),
            _ if c == char::REPLACEMENT_CHARACTER || printable(c.to_string()) != c.to_string() => {
                field.push(if c.is_ascii() { '?' } else { '*' });
            }
            _ => field.push(c),
        }
    }
    if field.contains(|c: char| c.is_whitespace() || matches!(c, '\\' | '\'')) {
        format!("\"{field}\"")
    } else {
        field
    }
}
