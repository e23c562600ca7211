//! Clears a driver of an `artifacts-*`. Spark 4 makes one for each JVM, along with a `Cleaner` thread.

use super::places::is_outside_enclosure;
use super::subject::{Claim, Standing, Subject};
use super::suspect::Suspect;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;

pub fn standing(suspect: &Suspect, subject: &Subject) -> Standing {
    let spans = suspect.contexts.artifact_spans();
    let is_born_with_it = |birth| {
        spans
            .iter()
            .any(|span| suspect.may_be_during(birth, span.clone()))
    };
    let has_own_beside = || {
        subject
            .dir
            .birth
            .is_some_and(|birth| !is_born_with_it(birth))
            && Premise::OwnArtifactsAreFoundBeside
                .holds(suspect.found.artifacts.contains(&subject.dir.within))
            && !subject.was_moved()
    };
    let cleared = subject.cleared_by([
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(suspect, subject)
        }),
        (Rule::OwnArtifactsBeside, &has_own_beside),
    ]);
    cleared.unwrap_or_else(|| {
        if subject.dir.birth.is_some_and(is_born_with_it) {
            Claim::BornWithIt.into()
        } else {
            Claim::Suspect("its own artifacts-* is not beside this one, so this may be it").into()
        }
    })
}
