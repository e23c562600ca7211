//! Words for the JVMs that were not cleared.

use super::candidate::Candidate;
use super::judged_dir::Indication;
use crate::model::{Code, Entry};
use crate::spark::jvm::Role;
use crate::verdict::finding::Keep;
use std::time::Duration;

/// The reason to keep `entry` that names its likeliest maker among the JVMs that were not cleared. Any of them
/// keeps the directory, so it is `None` only if there is none.
pub fn strongest_reason(uncleared: &[(&Candidate, Indication)], entry: &Entry) -> Option<Keep> {
    let rank = |(candidate, indication): &&(&Candidate, Indication)| match indication {
        Indication::Recorded => (0, Duration::ZERO),
        Indication::InItsSandbox => (1, Duration::ZERO),
        Indication::BornWithIt => (2, candidate.contexts.distance_to_a_marker(entry.born_by())),
        Indication::NotRuledOut(_) => (
            if candidate.jvm.role == Role::Worker {
                3
            } else {
                4
            },
            Duration::ZERO,
        ),
    };
    let (candidate, indication) = uncleared.iter().min_by_key(rank)?;
    let jvm = candidate.jvm.id;
    let why = match indication {
        Indication::Recorded => {
            return Some(Keep::in_use(
                jvm,
                Code::Named,
                format!("it is on record as live JVM {jvm}'s own"),
            ));
        }
        Indication::InItsSandbox => {
            return Some(Keep::in_use(
                jvm,
                Code::SandboxAlive,
                format!("JVM {jvm} is alive in its sandbox, and may have made it"),
            ));
        }
        Indication::BornWithIt => {
            return Some(Keep::in_use(
                jvm,
                Code::BornTogether,
                format!("it was born while live JVM {jvm} started its context"),
            ));
        }
        Indication::NotRuledOut(why) => candidate.obstacle(entry.birth).unwrap_or(why),
    };
    let others = match uncleared.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    Some(if candidate.jvm.role == Role::Worker {
        let cause = format!("live Worker {jvm}{others} may own it: {why}");
        Keep::unknown(
            Code::WorkerMainDir,
            cause,
            "it is judged anew once that Worker restarts",
        )
    } else {
        let cause = format!("live JVM {jvm}{others} may have made it: {why}");
        let remedy = if candidate.jvm.is_stopped {
            "it is judged anew once that JVM runs on or ends"
        } else {
            "it is judged anew once that JVM ends"
        };
        let keep = Keep::unknown(Code::SuspectJvm, cause, remedy);
        // Only another account's JVM is a blocker. A job's own doubt ends with the job, while root's JVM that
        // cannot be read casts its doubt on everyone.
        let is_a_strangers = !candidate.jvm.uids.contains(&entry.uid);
        match candidate.obstacle(entry.birth).filter(|_| is_a_strangers) {
            Some(obstacle) => keep.blocked_by(
                format!("live JVM {jvm} cannot be ruled out as their maker: {obstacle}; {remedy}"),
                None,
            ),
            None => keep,
        }
    })
}
