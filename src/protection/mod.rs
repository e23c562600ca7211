//! What the operator has asked to keep: `--exclude` and `--keep-app`. It fails closed, and frees nothing.
//!
//! A pattern that matches a path is applied by the search and the walk. This is for what only the evidence
//! can tell: whose a directory is, which directories belong together, and that a pattern protects nothing.

mod applications;
mod lapses;
mod resemblance;
mod siblings;

pub use applications::AppPattern;

use crate::inventory::{Exclude, Inventory, Spellings};
use crate::model::{Entry, shell_word};
use crate::named::Named;
use crate::owners::Owners;
use crate::spark::ids::AppId;
use crate::spark::kinds::Kind;
use resemblance::{Words, near_name};
use std::sync::Arc;

pub use lapses::lapse;
pub use siblings::protect_siblings_of_excluded;

#[derive(Clone, Debug, Default)]
pub struct Protection {
    pub exclusions: Vec<Exclusion>,
    pub kept_apps: Vec<AppPattern>,
}

/// One `--exclude`.
#[derive(Clone, Debug)]
pub struct Exclusion {
    /// The pattern, read as an application's id or name.
    pub as_an_app: AppPattern,
    /// The error says why it is not known where the pattern leads.
    pub spellings: Result<Spellings, String>,
}

impl Exclusion {
    fn text(&self) -> &str {
        self.as_an_app.text()
    }

    fn is_the_name_of(&self, kind: Kind) -> bool {
        kind.is_leftover() && kind.name().eq_ignore_ascii_case(self.text().trim())
    }

    /// Whether it is known to protect something, or to name something that is there.
    fn is_in_force(&self, exclude: &Exclude, inventory: &Inventory, owners: &Owners) -> bool {
        // A bare word may be meant for a name, and only happen to be a file where we stand.
        let exists = self
            .spellings
            .as_ref()
            .is_ok_and(|spellings| spellings.exists)
            && self.text().contains('/');
        exists
            || exclude.has_matched(self.text())
            || Kind::ALL.iter().any(|kind| self.is_the_name_of(*kind))
            || self.matches_an_application(inventory, owners)
    }

    /// Whether it matches an application that has a directory here, be that one which it has itself excluded.
    fn matches_an_application(&self, inventory: &Inventory, owners: &Owners) -> bool {
        let names = inventory
            .excluded
            .iter()
            .filter_map(|path| path.file_name()?.to_str());
        let mut ids = names.map(AppId::from).filter(|id| id.issuer().is_some());
        owners.all.iter().any(|owner| self.as_an_app.matches(owner))
            || ids.any(|id| self.as_an_app.matches_text(&id))
    }
}

impl Protection {
    /// Says of each entry that is to be kept for its application's or its kind's sake why that is.
    pub fn reasons(
        &self,
        exclude: &Exclude,
        inventory: &Inventory,
        owners: &Owners,
    ) -> Vec<(usize, Arc<str>)> {
        if self.exclusions.is_empty() && self.kept_apps.is_empty() {
            return Vec::new();
        }
        let of_applications = (self.exclusions.iter())
            .filter(|exclusion| exclusion.matches_an_application(inventory, owners))
            .map(|exclusion| ("--exclude", &exclusion.as_an_app));
        let kept_apps = self.kept_apps.iter().map(|app| ("--keep-app", app));
        let patterns = Vec::from_iter(of_applications.chain(kept_apps));
        let idle = Vec::from_iter(
            (self.exclusions.iter())
                .filter(|exclusion| !exclusion.is_in_force(exclude, inventory, owners)),
        );
        // A path's folders would resemble too many names.
        let idle_names = idle
            .iter()
            .filter(|exclusion| !exclusion.text().contains('/'));
        let idle_apps = self
            .kept_apps
            .iter()
            .filter(|app| !owners.all.iter().any(|owner| app.matches(owner)));
        let unmatched = Vec::from_iter(
            idle_names
                .map(|exclusion| ("--exclude", &exclusion.as_an_app))
                .chain(idle_apps.map(|app| ("--keep-app", app))),
        );
        let by_owner = Vec::from_iter(owners.all.iter().map(|owner| {
            let sure = patterns.iter().find(|(_, app)| app.matches(owner));
            let possible = || patterns.iter().find(|(_, app)| app.could_match(owner));
            let why = sure.map(|(flag, app)| format!("{flag} matches {}", app.text()));
            let why = why.or_else(|| {
                let (flag, app) = possible()?;
                Some(format!(
                    "nothing says that it is not {}'s, which {flag} keeps",
                    app.text()
                ))
            });
            let near = |(flag, app): &(&str, &AppPattern)| {
                Some(may_be_meant(flag, app.text(), app.near_label(owner)?))
            };
            why.or_else(|| unmatched.iter().find_map(near))
                .map(Arc::<str>::from)
        }));
        let by_kind = |entry: &Entry| {
            let is_named = self
                .exclusions
                .iter()
                .any(|exclusion| exclusion.is_the_name_of(entry.kind));
            is_named.then(|| format!("--exclude matches {}", entry.kind).into())
        };
        let idle = Vec::from_iter(
            idle.iter()
                .map(|exclusion| (exclusion.text(), Words::of_last_names(exclusion.text()))),
        );
        let by_near_name = |entry: &Entry| {
            idle.iter().find_map(|(text, last_names)| {
                Some(
                    may_be_meant("--exclude", text, near_name(last_names, entry, inventory)?)
                        .into(),
                )
            })
        };
        let entries = inventory.entries.iter().zip(&owners.positions).enumerate();
        entries
            .filter_map(|(index, (entry, owner))| {
                let why = by_kind(entry).or(by_owner[*owner].clone());
                Some((index, why.or_else(|| by_near_name(entry))?))
            })
            .collect()
    }
}

fn may_be_meant(flag: &str, typed: &str, name: &str) -> String {
    format!(
        "{flag} {} matches nothing, and may be meant for {name}",
        shell_word(typed)
    )
}
