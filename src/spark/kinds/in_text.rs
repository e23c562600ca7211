//! Finds the names of scratch directories and leftovers in free text, such as a process's arguments.

use super::table::{Kind, kind_of_dir};
use crate::named::Named;
use crate::spark::names::{LENT_PREFIX, UUID_LEN, is_lent, last_name};
use std::path::Path;

/// The scratch names anywhere in `text`: a path, an argument or a variable's value.
pub fn scratch_names_in(text: &[u8]) -> impl Iterator<Item = &str> {
    // Each name has its first dash at the end of one of the prefixes.
    memchr::memchr_iter(b'-', text).filter_map(move |dash| {
        let mut prefixes = Kind::ALL.iter().filter_map(|kind| kind.prefix());
        let start = dash + 1
            - prefixes
                .find(|prefix| text[..=dash].ends_with(prefix.as_bytes()))?
                .len();
        let tails = [UUID_LEN, "local-20140308110217-7c3e".len()];
        let mut names = tails
            .into_iter()
            .filter_map(|tail| text.get(start..=dash + tail));
        str::from_utf8(names.find(|name| Kind::of_name(name).is_some())?).ok()
    })
}

/// The paths in `text`, if any of them may lead into a sandbox or another leftover.
pub fn paths_near_sandboxes(text: &str) -> impl Iterator<Item = &Path> {
    let is_plausible = |word: &str| {
        [
            "/app",
            "/driver-",
            "/runs/",
            "_DEL_",
            "/hudi-",
            "/temporary-",
            "_resources",
            LENT_PREFIX,
        ]
        .iter()
        .any(|sign| word.contains(sign))
    };
    let words = if is_plausible(text) { text } else { "" }.split([',', ':', '=', ' ']);
    words
        .filter(move |word| is_plausible(word) && word.contains('/') && word.len() < 4096)
        .map(Path::new)
}

/// The names of the leftovers, and of `run`'s fresh directories, that any path in `text` is or lies in.
pub fn leftover_names_in(text: &str) -> impl Iterator<Item = &str> {
    let dirs = paths_near_sandboxes(text).flat_map(|path| path.ancestors().take(64));
    dirs.filter(|dir| kind_of_dir(dir).is_some_and(Kind::is_leftover) || is_lent(last_name(dir)))
        .filter_map(|dir| dir.file_name()?.to_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    const UUID: &str = "3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c";

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn a_name_is_found_in_any_surroundings(before: Vec<u8>, after: Vec<u8>) {
            let name = format!("blockmgr-{UUID}");
            let text = [&before, name.as_bytes(), &after].concat();
            prop_assert!(scratch_names_in(&text).any(|found| found == name));
        }
    }
}
