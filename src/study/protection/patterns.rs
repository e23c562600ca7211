//! The operator's `--exclude` and `--keep-app` patterns.

use super::applications::AppPattern;
use crate::inventory::{Exclude, Inventory, Spellings};
use crate::named::Named;
use crate::spark::ids::AppId;
use crate::spark::kinds::Kind;
use crate::study::owners::Owners;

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
    /// The paths that the pattern may stand for. The error says why it is not known where it leads.
    pub spellings: Result<Spellings, String>,
}

impl Exclusion {
    pub fn text(&self) -> &str {
        self.as_an_app.text()
    }

    pub fn is_the_name_of(&self, kind: Kind) -> bool {
        kind.is_leftover() && kind.name().eq_ignore_ascii_case(self.text().trim())
    }

    /// Whether it is known to protect something, or to name something that is there.
    pub fn is_in_force(&self, exclude: &Exclude, inventory: &Inventory, owners: &Owners) -> bool {
        self.names_a_path_or_a_kind(exclude) || self.matches_an_application(inventory, owners)
    }

    pub fn names_a_path_or_a_kind(&self, exclude: &Exclude) -> bool {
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

    /// Whether it matches an application that has a directory here, even if that is one which it has itself
    /// excluded.
    pub fn matches_an_application(&self, inventory: &Inventory, owners: &Owners) -> bool {
        let names = inventory
            .excluded
            .iter()
            .filter_map(|path| path.file_name()?.to_str());
        let mut ids = names.map(AppId::from).filter(|id| id.issuer().is_some());
        owners.all.iter().any(|owner| self.as_an_app.matches(owner))
            || ids.any(|id| self.as_an_app.matches_text(&id))
    }
}
