//! `--user` and `--app`: which directories a command is about.

use crate::fs::user_name;
use crate::study::Judged;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub users: Vec<String>,
    pub apps: Vec<String>,
}

impl Filter {
    pub fn passes(&self, study: &Judged, index: usize) -> bool {
        self.passes_user(study, index) && self.passes_app(study, index)
    }

    /// Whether a removal of this entry would take nothing of anyone else's with it.
    pub fn covers(&self, study: &Judged, index: usize) -> bool {
        let is_anothers = |nested: usize| {
            let is_another_apps =
                study.owners.of(nested).is_an_application() && !self.passes_app(study, nested);
            is_another_apps || !self.passes_user(study, nested)
        };
        self.passes(study, index) && !study.inventory.subtree(index).any(is_anothers)
    }

    fn passes_user(&self, study: &Judged, index: usize) -> bool {
        self.users.iter().any(|user| {
            let uid = study.inventory.entries[index].uid;
            [study.user(index), user_name(uid), uid.to_string()].contains(user)
                || study.owners.of(index).user() == user
        }) || self.users.is_empty()
    }

    fn passes_app(&self, study: &Judged, index: usize) -> bool {
        let owner = study.owners.of(index);
        self.apps.is_empty()
            || self.apps.iter().any(|app| {
                let end = app.trim_start_matches('…');
                owner.app_id.as_ref().is_some_and(|id| id.ends_with(end))
                    || owner.label.name.as_deref() == Some(app)
            })
    }
}
