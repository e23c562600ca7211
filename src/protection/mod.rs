//! What the operator has asked to keep: `--exclude` and `--keep-app`. It fails closed, and frees nothing.
//!
//! A pattern that matches a path is applied by the search and the walk. This is for what only the evidence
//! can tell: whose a directory is, which directories belong together, and that a pattern protects nothing.

mod applications;
mod lapses;
mod siblings;

pub use applications::AppPattern;

use crate::inventory::{Inventory, Spellings};
use crate::model::Entry;
use crate::named::Named;
use crate::owners::Owners;
use crate::spark::ids::AppId;
use crate::spark::kinds::Kind;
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
    pub fn reasons(&self, inventory: &Inventory, owners: &Owners) -> Vec<(usize, Arc<str>)> {
        if self.exclusions.is_empty() && self.kept_apps.is_empty() {
            return Vec::new();
        }
        let of_applications = (self.exclusions.iter())
            .filter(|exclusion| exclusion.matches_an_application(inventory, owners))
            .map(|exclusion| ("--exclude", &exclusion.as_an_app));
        let kept_apps = self.kept_apps.iter().map(|app| ("--keep-app", app));
        let patterns = Vec::from_iter(of_applications.chain(kept_apps));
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
            why.map(Arc::<str>::from)
        }));
        let by_kind = |entry: &Entry| {
            let is_named = self
                .exclusions
                .iter()
                .any(|exclusion| exclusion.is_the_name_of(entry.kind));
            is_named.then(|| format!("--exclude matches {}", entry.kind).into())
        };
        let entries = inventory.entries.iter().zip(&owners.positions).enumerate();
        entries
            .filter_map(|(index, (entry, owner))| {
                Some((index, by_kind(entry).or(by_owner[*owner].clone())?))
            })
            .collect()
    }
}
