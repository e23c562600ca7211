//! An `--exclude` that protects nothing is most likely a slip, and what it was meant for would go.

use super::applications::WILDCARDS;
use super::{Exclusion, Protection};
use crate::inventory::{Exclude, Inventory};
use crate::model::shell_word;
use crate::named::Named;
use crate::owners::Owners;
use crate::spark::kinds::Kind;

/// What is wrong with the first pattern that cannot be relied on, and what to write instead.
pub fn lapse(
    protection: &Protection,
    exclude: &Exclude,
    inventory: &Inventory,
    owners: &Owners,
) -> Option<String> {
    protection.exclusions.iter().find_map(|exclusion| {
        let (text, word) = (exclusion.text(), shell_word(exclusion.text()));
        let exists = match &exclusion.spellings {
            // A bare word may be meant for a name, and only happen to be a file where we stand.
            Ok(spellings) => spellings.exists && text.contains('/'),
            Err(why) => return Some(format!("--exclude {word} cannot be followed: {why}")),
        };
        let is_in_force = exists
            || exclude.has_matched(text)
            || Kind::ALL.iter().any(|kind| exclusion.is_the_name_of(*kind))
            || exclusion.matches_an_application(inventory, owners);
        let remedy = remedy(exclusion).filter(|_| !is_in_force)?;
        Some(format!("--exclude {word} matches nothing: {remedy}"))
    })
}

/// `None` for a pattern that may well match nothing.
fn remedy(exclusion: &Exclusion) -> Option<String> {
    let text = exclusion.text();
    if text.starts_with('~') || text.starts_with('$') {
        return Some("nothing expands ~ or a variable here, so write the whole path".into());
    }
    if text.contains(',') && !text.contains('{') {
        return Some(
            "it takes one pattern, so give each its own --exclude, or its own string in the config"
                .into(),
        );
    }
    if text.trim() != text {
        return Some("take out the space at its start or its end".into());
    }
    (!text.contains(WILDCARDS)).then(|| {
        format!(
            "mend it, or write {} for a path that may be absent, or --keep-app {} for an application",
            shell_word(format!("{}*", text.trim_end_matches('/'))),
            shell_word(text)
        )
    })
}
