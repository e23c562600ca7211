//! `--user`, `--app` and the marks of `top`: which directories a command is about.

use super::verdicts::Study;
use crate::fs::user_name;
use crate::model::{Entry, FileId};
use crate::verdict::logs_of;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub users: Vec<String>,
    pub apps: Vec<String>,
    /// If set, only these directories pass, as they were listed, and what is nested in them.
    pub chosen: Option<HashMap<FileId, PathBuf>>,
}

impl Filter {
    pub fn passes(&self, study: &Study, index: usize) -> bool {
        self.passes_user(study, index)
            && self.passes_app(study, index)
            && self.is_chosen(study, index)
    }

    /// Whether the entry may have an action of its own. What is nested in a chosen directory goes only with
    /// it.
    pub fn may_go_alone(&self, entry: &Entry) -> bool {
        let chosen = self.chosen.as_ref();
        chosen.is_none_or(|chosen| chosen.get(&entry.id) == Some(&entry.path))
    }

    fn is_chosen(&self, study: &Study, index: usize) -> bool {
        let entries = &study.inventory.entries;
        let holder_of = |entry: &&Entry| Some(&entries[entry.parent?]);
        std::iter::successors(Some(&entries[index]), holder_of)
            .any(|entry| self.may_go_alone(entry))
    }

    /// For each entry, whether the filter lets it go. An application's logs may not go while scratch stays
    /// whose verdict rests on them.
    pub fn allowed(&self, study: &Study) -> Vec<bool> {
        let covered: Vec<_> = (0..study.judgements.len())
            .map(|index| self.covers(study, index))
            .collect();
        let mut with_scratch_left = HashSet::new();
        for (index, (entry, judgement)) in study.rows().enumerate() {
            let may_go = covered[index] && study.inventory.may_remove(index);
            if !entry.kind.is_leftover() && !may_go {
                with_scratch_left.extend(judgement.app_id.as_ref());
            }
        }
        let is_evidence =
            |entry: &Entry| logs_of(entry).is_some_and(|app_id| with_scratch_left.contains(app_id));
        let entries = study.inventory.entries.iter().zip(covered);
        entries
            .map(|(entry, is_covered)| is_covered && !is_evidence(entry))
            .collect()
    }

    /// Whether `--user` or `--app` was given.
    pub fn is_set(&self) -> bool {
        !self.users.is_empty() || !self.apps.is_empty()
    }

    /// Whether a removal of this entry would take nothing of anyone else's with it.
    fn covers(&self, study: &Study, index: usize) -> bool {
        let is_anothers = |nested: usize| {
            let is_another_apps =
                study.owners.of(nested).is_an_application() && !self.passes_app(study, nested);
            is_another_apps || !self.passes_user(study, nested)
        };
        self.passes(study, index) && !study.inventory.subtree(index).any(is_anothers)
    }

    fn passes_user(&self, study: &Study, index: usize) -> bool {
        if self.users.is_empty() {
            return true;
        }
        let (uid, submitter) = (
            study.inventory.entries[index].uid,
            study.owners.of(index).user(),
        );
        let names = [
            study.user(index),
            submitter.into(),
            user_name(uid),
            uid.to_string(),
        ];
        self.users.iter().any(|user| names.contains(user))
    }

    fn passes_app(&self, study: &Study, index: usize) -> bool {
        let owner = study.owners.of(index);
        let (app_id, name) = (owner.app_id.as_deref(), owner.label.name.as_deref());
        self.apps.is_empty()
            || self
                .apps
                .iter()
                .any(|word| means_application(word, app_id, name))
    }
}

/// Whether `word` is an application's name, its id, or the end of that as a table may cut it.
pub fn means_application(word: &str, app_id: Option<&str>, name: Option<&str>) -> bool {
    name == Some(word) || app_id.is_some_and(|id| id.ends_with(word.trim_start_matches('…')))
}
