//! What the operator has asked to keep: `--exclude` and `--keep-app`. It fails closed, and frees nothing.
//!
//! A pattern that matches a path is applied by the search and the walk. This is for what only the evidence
//! can tell: whose a directory is, which directories belong together, and that a pattern protects nothing.

mod applications;
mod lapses;
mod resemblance;
mod siblings;

pub use applications::AppPattern;

use super::owners::{Owner, Owners};
use crate::inventory::{Exclude, Inventory, Spellings};
use crate::named::Named;
use crate::spark::ids::AppId;
use crate::spark::kinds::Kind;
use resemblance::NearMisses;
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
        self.names_a_path_or_a_kind(exclude) || self.matches_an_application(inventory, owners)
    }

    fn names_a_path_or_a_kind(&self, exclude: &Exclude) -> bool {
        // A bare word may be meant for a name, and only happen to be a file where we stand.
        let exists = self
            .spellings
            .as_ref()
            .is_ok_and(|spellings| spellings.exists)
            && self.text().contains('/');
        exists
            || exclude.has_matched(self.text())
            || Kind::ALL.iter().any(|kind| self.is_the_name_of(*kind))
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
        let (mut patterns, mut idle) = (Vec::new(), NearMisses::default());
        for exclusion in &self.exclusions {
            if exclusion.matches_an_application(inventory, owners) {
                patterns.push(("--exclude", &exclusion.as_an_app));
            } else if !exclusion.names_a_path_or_a_kind(exclude) {
                idle.add_exclusion(&exclusion.as_an_app);
            }
        }
        for app in &self.kept_apps {
            patterns.push(("--keep-app", app));
            if !owners.all.iter().any(|owner| app.matches(owner)) {
                idle.add_kept_app(app);
            }
        }
        let by_owner = Vec::from_iter(owners.all.iter().map(|owner| {
            let why = why_owner_is_kept(&patterns, owner).or_else(|| idle.of_owner(owner));
            why.map(Arc::<str>::from)
        }));
        let entries = inventory.entries.iter().zip(&owners.positions).enumerate();
        entries
            .filter_map(|(index, (entry, owner))| {
                let why = self
                    .why_kind_is_kept(entry.kind)
                    .or(by_owner[*owner].clone());
                Some((
                    index,
                    why.or_else(|| Some(idle.of_path(entry, inventory)?.into()))?,
                ))
            })
            .collect()
    }

    fn why_kind_is_kept(&self, kind: Kind) -> Option<Arc<str>> {
        let is_named = (self.exclusions.iter()).any(|exclusion| exclusion.is_the_name_of(kind));
        is_named.then(|| format!("--exclude matches {kind}").into())
    }
}

/// `patterns` each come with their flag.
fn why_owner_is_kept(patterns: &[(&str, &AppPattern)], owner: &Owner) -> Option<String> {
    if let Some((flag, app)) = patterns.iter().find(|(_, app)| app.matches(owner)) {
        return Some(format!("{flag} matches {}", app.text()));
    }
    let (flag, app) = patterns.iter().find(|(_, app)| app.could_match(owner))?;
    Some(format!(
        "nothing says that it is not {}'s, which {flag} keeps",
        app.text()
    ))
}
