//! What a driver may have made before it restarted its context. Its code may have chosen any folder then, and
//! nothing in the live JVM says which.

use super::subject::Subject;
use super::suspect::Suspect;
use crate::model::{NamedBy, Sighting};
use crate::spark::jvm::Role;
use crate::spark::kinds::{Kind, Maker};
use std::time::Duration;

/// A JVM makes all of its roots in one loop, and its `userFiles-*` next.
const AT_ONCE: Duration = Duration::from_secs(5);

pub fn may_have_made(suspect: &Suspect, subject: &Subject) -> bool {
    let (dir, jvm) = (&*subject.dir, &suspect.jvm);
    let goes_with_its_context =
        matches!(dir.kind.maker(), Maker::BlockManager | Maker::FirstExecutor);
    // No code can overrule a variable.
    let is_bound = jvm
        .local_dirs
        .as_ref()
        .is_some_and(|named| named.named_by == NamedBy::Variable);
    if goes_with_its_context || is_bound || jvm.role == Role::Executor {
        return false;
    }
    let started = suspect.contexts.earliest_start();
    let is_born_since = |dir: &Sighting| {
        dir.birth
            .is_some_and(|birth| suspect.is_after(birth, started))
    };
    if !suspect.contexts.is_idle() && !dir.is_restored && is_born_since(dir) {
        return false;
    }
    // The first context makes the roots, so one that was born with this context shows that none came before.
    let rules_it_out = |root: &Sighting| {
        let are_births_true = !root.is_restored && !dir.is_restored;
        is_born_since(root)
            || dir.kind == Kind::Spark && are_births_true && !may_be_made_together(root, dir)
    };
    suspect.used_roots.is_empty() || !suspect.used_roots.iter().all(rules_it_out)
}

pub fn may_be_made_together(root: &Sighting, other: &Sighting) -> bool {
    let births = root.birth.zip(other.birth);
    births.is_none_or(|(one, other)| one.since(other).max(other.since(one)) <= AT_ONCE)
}
