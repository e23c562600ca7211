//! What a driver may have made before it restarted its context. Its code may have chosen any folder then, and
//! nothing in the live JVM says which.

use super::candidate::Candidate;
use super::judged_dir::JudgedDir;
use crate::model::{NamedBy, NeighbourDir};
use crate::spark::jvm::Role;
use crate::spark::kinds::{Kind, Maker};
use std::time::Duration;

/// The most by which the births of one JVM's main directories differ. It makes them all in one loop, and its
/// `userFiles-*` next.
const AT_ONCE: Duration = Duration::from_secs(5);

/// Whether a context that this JVM has since stopped may have made the judged directory.
pub fn may_have_made(candidate: &Candidate, judged: &JudgedDir) -> bool {
    let (dir, jvm) = (&*judged.dir, &candidate.jvm);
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
    let started = candidate.contexts.earliest_start();
    let is_born_since = |dir: &NeighbourDir| {
        dir.birth
            .is_some_and(|birth| candidate.is_after(birth, started))
    };
    if !candidate.contexts.is_idle() && !dir.is_restored && is_born_since(dir) {
        return false;
    }
    // The first context makes the main directories, so one that was born with this context shows that none came
    // before.
    let rules_it_out = |main_dir: &NeighbourDir| {
        let are_births_true = !main_dir.is_restored && !dir.is_restored;
        is_born_since(main_dir)
            || dir.kind == Kind::Spark && are_births_true && !may_be_made_together(main_dir, dir)
    };
    candidate.used_main_dirs.is_empty() || !candidate.used_main_dirs.iter().all(rules_it_out)
}

/// Whether two directories were born close enough to be main directories of one JVM, or a birth is not known.
pub fn may_be_made_together(main_dir: &NeighbourDir, other: &NeighbourDir) -> bool {
    let births = main_dir.birth.zip(other.birth);
    births.is_none_or(|(one, other)| one.since(other).max(other.since(one)) <= AT_ONCE)
}
