//! `tmpfiles.d`, as `systemd-tmpfiles --clean` applies it.

use super::rule::{AgeRule, Cleaner, globs, literally, without_alternatives};
use crate::host::Host;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// The folders of the config files. A file in a later one hides that of the same name in an earlier one.
const DIRS: [&str; 5] = [
    "/lib/tmpfiles.d",
    "/usr/lib/tmpfiles.d",
    "/usr/local/lib/tmpfiles.d",
    "/run/tmpfiles.d",
    "/etc/tmpfiles.d",
];

const SPECIFIERS: [(&str, &str); 7] = [
    ("%T", "/tmp"),
    ("%V", "/var/tmp"),
    ("%t", "/run"),
    ("%S", "/var/lib"),
    ("%C", "/var/cache"),
    ("%L", "/var/log"),
    ("%h", "/root"),
];

const MAKES_A_DIRECTORY: &str = "dDvqQ";
const TAKES_A_GLOB: &str = "wexXrRzZtThHaA";
/// The types of line that only adjust a path. Any number of these may share a path with another line.
const ONLY_ADJUSTS: &str = "zZtThHaA";

struct TmpfilesLine {
    file: PathBuf,
    kind: char,
    path: String,
    /// Whether it has an age that can be reached. `None` if it gives no age, and `false` for `infinity`.
    expires: Option<bool>,
    /// Its mode, owner, group and age.
    settings: Vec<String>,
}

/// Whether systemd drops this line, for a bad mode or a comment after a field. It knows no such comment, and
/// reads that as the next field.
fn is_malformed(line: &str, fields: &[String]) -> bool {
    let ends_in_a_comment =
        fields.len() < 6 && shlex::Shlex::new(&line.replace('#', "_")).count() > fields.len();
    let is_a_mode = |mode: &String| {
        let digits = mode.trim_start_matches(['~', ':']);
        matches!(mode.as_str(), "" | "-") || u32::from_str_radix(digits, 8).is_ok()
    };
    ends_in_a_comment || !fields.get(2).is_none_or(is_a_mode)
}

impl TmpfilesLine {
    fn parse(file: &Path, line: &str) -> Option<Self> {
        // The argument, which comes after the age, need not have matching quotes.
        let fields: Vec<_> = shlex::Shlex::new(line).take(6).collect();
        let [kind, path, ..] = &fields[..] else {
            return None;
        };
        let is_for_boot_only = kind.contains('!');
        if is_for_boot_only || is_malformed(line, &fields) {
            return None;
        }
        let expand = |part: &str| {
            SPECIFIERS
                .iter()
                .fold(part.to_owned(), |part, (name, value)| {
                    part.replace(name, value)
                })
        };
        let path = path.split("%%").map(expand).collect::<Vec<_>>().join("%");
        let age = fields
            .get(5)
            .filter(|age| !matches!(age.as_str(), "" | "-"));
        Some(Self {
            file: file.into(),
            kind: kind.chars().next()?,
            path: Path::new(&path)
                .components()
                .collect::<PathBuf>()
                .to_str()?
                .into(),
            settings: (2..6)
                .map(|field| fields.get(field).map_or("-", String::as_str).into())
                .collect(),
            expires: age.map(|age| !age.ends_with("infinity")),
        })
    }

    fn exact_pattern(&self) -> String {
        literally(self.path.as_ref()).to_string_lossy().into()
    }

    /// Whether this line deletes old files. An `X` line keeps only the directory itself, and with no age it
    /// takes that of the nearest directory above.
    fn cleans(&self, all: &[TmpfilesLine]) -> bool {
        let inherited = || {
            let above = all.iter().filter(|item| {
                MAKES_A_DIRECTORY.contains(item.kind)
                    && Path::new(&self.path).starts_with(&item.path)
            });
            above.max_by_key(|item| item.path.len())?.expires
        };
        let expires = match self.kind {
            'X' => self.expires.or_else(inherited),
            'C' | 'e' | 'x' => self.expires,
            kind if MAKES_A_DIRECTORY.contains(kind) => self.expires,
            _ => None,
        };
        expires == Some(true)
    }
}

fn items(host: &dyn Host) -> Vec<TmpfilesLine> {
    let mut files = BTreeMap::new();
    for dir in DIRS {
        let is_conf = |name: &[u8], _| name.ends_with(b".conf") && !name.starts_with(b".");
        for file in host.children(dir.as_ref(), is_conf).unwrap_or_default() {
            files.insert(file.file_name().map(ToOwned::to_owned), file);
        }
    }
    let (mut items, mut taken) = (Vec::new(), HashMap::new());
    for file in files.into_values() {
        // A link to `/dev/null` masks a file, and reads as nothing.
        let text = host.read_text(&file).unwrap_or_default();
        for item in text
            .split(['\n', '\r'])
            .filter_map(|line| TmpfilesLine::parse(&file, line))
        {
            // A later line for a path counts only if it agrees with the first. Globs and plain paths are kept apart.
            let key = (TAKES_A_GLOB.contains(item.kind), item.path.clone());
            if ONLY_ADJUSTS.contains(item.kind)
                || *taken.entry(key).or_insert(item.settings.clone()) == item.settings
            {
                items.push(item);
            }
        }
    }
    items
}

pub fn rules(host: &dyn Host) -> Vec<AgeRule> {
    let items = items(host);
    // Whatever has a line of its own, of any type, is left to that line.
    let spared = globs(items.iter().map(|item| {
        if TAKES_A_GLOB.contains(item.kind) {
            without_alternatives(&item.path)
        } else {
            item.exact_pattern()
        }
    }));
    let rule = |item: &TmpfilesLine| {
        let pattern = if matches!(item.kind, 'e' | 'X') {
            item.path.clone()
        } else {
            item.exact_pattern()
        };
        AgeRule::new(
            host,
            Cleaner::Tmpfiles,
            &item.file,
            (&item.path, &pattern),
            spared.clone(),
        )
    };
    items
        .iter()
        .filter(|item| item.cleans(&items))
        .map(rule)
        .collect()
}
