//! Clears a driver of an `artifacts-*`. Spark 4 makes one for each JVM, along with a `Cleaner` thread.

use super::candidate::Candidate;
use super::judged_dir::{Clearance, Indication, JudgedDir};
use super::places::is_outside_enclosure;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;

pub fn clearance(candidate: &Candidate, judged: &JudgedDir) -> Clearance {
    let spans = candidate.contexts.artifact_spans();
    let is_born_with_it = |birth| {
        spans
            .iter()
            .any(|span| candidate.may_be_during(birth, span.clone()))
    };
    let has_own_beside = || {
        judged
            .dir
            .birth
            .is_some_and(|birth| !is_born_with_it(birth))
            && Premise::OwnArtifactsAreFoundBeside.holds(
                candidate
                    .own_found_in
                    .artifacts
                    .contains(&judged.dir.within),
            )
            && !judged.was_moved()
    };
    let cleared = judged.cleared_by([
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(candidate, judged)
        }),
        (Rule::OwnArtifactsBeside, &has_own_beside),
    ]);
    cleared.unwrap_or_else(|| {
        if judged.dir.birth.is_some_and(is_born_with_it) {
            Indication::BornWithIt.into()
        } else {
            Indication::NotRuledOut("its own artifacts-* is not beside this one, so this may be it")
                .into()
        }
    })
}
