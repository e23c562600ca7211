//! What the operator has asked to keep: `--exclude` and `--keep-app`. It fails closed, and frees nothing.
//!
//! A pattern that matches a path is applied by the search and the walk. This is for what only the evidence
//! can tell: whose a directory is, which directories belong together, and that a pattern protects nothing.

mod applications;
mod faults;
mod near_misses;
mod patterns;
mod resemblance;
mod siblings;

pub use applications::AppPattern;
pub use faults::exclusion_fault;
pub use patterns::{Exclusion, Protection};
pub use siblings::protect_siblings_of_excluded;

use super::owners::{Owner, Owners};
use crate::inventory::{Exclude, Inventory};
use crate::spark::kinds::Kind;
use near_misses::NearMisses;
use std::sync::Arc;

impl Protection {
    /// Returns the entries that a pattern keeps by their application, their kind or a near miss, each with
    /// the reason.
    pub fn reasons(
        &self,
        exclude: &Exclude,
        inventory: &Inventory,
        owners: &Owners,
    ) -> Vec<(usize, Arc<str>)> {
        if self.exclusions.is_empty() && self.kept_apps.is_empty() {
            return Vec::new();
        }
        let (mut patterns, mut unmatched) = (Vec::new(), NearMisses::default());
        for exclusion in &self.exclusions {
            if exclusion.matches_an_application(inventory, owners) {
                patterns.push(("--exclude", &exclusion.as_an_app));
            } else if !exclusion.names_a_path_or_a_kind(exclude) {
                unmatched.add_exclusion(&exclusion.as_an_app);
            }
        }
        for app in &self.kept_apps {
            patterns.push(("--keep-app", app));
            if !owners.all.iter().any(|owner| app.matches(owner)) {
                unmatched.add_kept_app(app);
            }
        }
        let by_owner = Vec::from_iter(owners.all.iter().map(|owner| {
            let why = why_owner_is_kept(&patterns, owner).or_else(|| unmatched.of_owner(owner));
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
                    why.or_else(|| Some(unmatched.of_path(entry, inventory)?.into()))?,
                ))
            })
            .collect()
    }

    fn why_kind_is_kept(&self, kind: Kind) -> Option<Arc<str>> {
        let is_named = (self.exclusions.iter()).any(|exclusion| exclusion.is_the_name_of(kind));
        is_named.then(|| format!("--exclude matches {kind}").into())
    }
}

/// Says which pattern matches this owner, or might if more were known of it. `patterns` each come with their
/// flag.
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
