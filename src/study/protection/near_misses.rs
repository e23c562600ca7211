//! Finds the names that a pattern which matches nothing may have been meant for.

use super::AppPattern;
use super::resemblance::NameWords;
use crate::inventory::Inventory;
use crate::model::{Entry, shell_word};
use crate::study::owners::Owner;

/// The patterns that match nothing.
#[derive(Default)]
pub struct NearMisses<'a> {
    /// The patterns that may be an application's id or name, each with its flag.
    applications: Vec<(&'static str, &'a AppPattern)>,
    /// The patterns that may be a path, each with its last names.
    paths: Vec<(&'a str, Vec<NameWords>)>,
}

impl<'a> NearMisses<'a> {
    pub fn add_exclusion(&mut self, pattern: &'a AppPattern) {
        let text = pattern.text();
        self.paths.push((text, NameWords::of_last_names(text)));
        // A path's folders would resemble too many names.
        if !text.contains('/') {
            self.applications.push(("--exclude", pattern));
        }
    }

    pub fn add_kept_app(&mut self, pattern: &'a AppPattern) {
        self.applications.push(("--keep-app", pattern));
    }

    /// Says which pattern may have been meant for this application.
    pub fn of_owner(&self, owner: &Owner) -> Option<String> {
        (self.applications.iter())
            .find_map(|(flag, app)| Some(may_be_meant(flag, app.text(), app.near_label(owner)?)))
    }

    /// Says which pattern may have been meant for this entry, or for a folder above it.
    pub fn of_path(&self, entry: &Entry, inventory: &Inventory) -> Option<String> {
        self.paths.iter().find_map(|(text, last_names)| {
            let name = near_name(last_names, entry, inventory)?;
            Some(may_be_meant("--exclude", text, name))
        })
    }
}

fn may_be_meant(flag: &str, typed: &str, name: &str) -> String {
    format!(
        "{flag} {} matches nothing, and may be meant for {name}",
        shell_word(typed)
    )
}

/// The name on the way from its root to `entry` that one of `last_names` may have been meant for.
pub fn near_name<'a>(
    last_names: &[NameWords],
    entry: &'a Entry,
    inventory: &Inventory,
) -> Option<&'a str> {
    let below_the_root = entry
        .path
        .strip_prefix(&inventory.roots[entry.root].path)
        .ok()?;
    let mut names = below_the_root.iter().filter_map(|name| name.to_str());
    names.find(|name| {
        let name = NameWords::of(name);
        last_names
            .iter()
            .any(|typed| typed.may_mean_the_folder(&name))
    })
}
