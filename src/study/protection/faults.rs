//! Finds an `--exclude` that protects nothing. That is most likely a typo, and what it was meant for would
//! go.

use super::applications::WILDCARDS;
use super::near_misses::near_name;
use super::patterns::Protection;
use super::resemblance::NameWords;
use crate::inventory::{Exclude, Inventory};
use crate::model::shell_word;
use crate::study::owners::Owners;

/// What is wrong with the first pattern that cannot be relied on, and what to write instead.
pub fn exclusion_fault(
    protection: &Protection,
    exclude: &Exclude,
    inventory: &Inventory,
    owners: &Owners,
) -> Option<String> {
    protection.exclusions.iter().find_map(|exclusion| {
        let (text, word) = (exclusion.text(), shell_word(exclusion.text()));
        if let Err(why) = &exclusion.spellings {
            return Some(format!("--exclude {word} cannot be followed: {why}"));
        }
        if exclusion.is_in_force(exclude, inventory, owners) {
            return None;
        }
        let remedy = remedy(text, inventory)?;
        Some(format!("--exclude {word} matches nothing: {remedy}"))
    })
}

/// What to write instead of a pattern that matches nothing. `None` for a wildcard, which may well match
/// nothing.
fn remedy(text: &str, inventory: &Inventory) -> Option<String> {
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
    if text.contains(WILDCARDS) {
        return None;
    }
    let last_names = NameWords::of_last_names(text);
    let near = inventory
        .entries
        .iter()
        .find_map(|entry| near_name(&last_names, entry, inventory));
    if let Some(name) = near {
        return Some(format!(
            "if you mean {name}, write --exclude {}",
            shell_word(name)
        ));
    }
    let absent = shell_word(format!("{}*", text.trim_end_matches('/')));
    let or_an_application = if text.contains('/') {
        String::new()
    } else {
        format!(", or --keep-app {} for an application", shell_word(text))
    };
    Some(format!(
        "mend it, or write {absent} for a path that may be absent{or_an_application}"
    ))
}
