//! Words for the JVMs that were not cleared.

use super::subject::Claim;
use super::suspect::Suspect;
use crate::model::{Code, Entry};
use crate::spark::jvm::Role;
use crate::verdict::finding::Keep;
use std::time::Duration;

/// Words the best claim among the JVMs that were not cleared. Any of them keeps the directory.
pub fn strongest_claim(uncleared: &[(&Suspect, Claim)], entry: &Entry) -> Option<Keep> {
    let rank = |(suspect, claim): &&(&Suspect, Claim)| match claim {
        Claim::Recorded => (0, Duration::ZERO),
        Claim::InItsSandbox => (1, Duration::ZERO),
        Claim::BornWithIt => (2, suspect.contexts.distance_to_a_marker(entry.born_by())),
        Claim::Suspect(_) => (
            if suspect.jvm.role == Role::Worker {
                3
            } else {
                4
            },
            Duration::ZERO,
        ),
    };
    let (suspect, claim) = uncleared.iter().min_by_key(rank)?;
    let jvm = suspect.jvm.id;
    let why = match claim {
        Claim::Recorded => {
            return Some(Keep::in_use(
                jvm,
                Code::Named,
                format!("it is on record as live JVM {jvm}'s own"),
            ));
        }
        Claim::InItsSandbox => {
            return Some(Keep::in_use(
                jvm,
                Code::SandboxAlive,
                format!("JVM {jvm} is alive in its sandbox, and may have made it"),
            ));
        }
        Claim::BornWithIt => {
            return Some(Keep::in_use(
                jvm,
                Code::BornTogether,
                format!("it was born while live JVM {jvm} started its context"),
            ));
        }
        Claim::Suspect(why) => suspect.obstacle(entry.birth).unwrap_or(why),
    };
    let others = match uncleared.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    Some(if suspect.jvm.role == Role::Worker {
        let cause = format!("live Worker {jvm}{others} may own it: {why}");
        Keep::unknown(
            Code::WorkerRoot,
            cause,
            "it is judged anew once that Worker restarts",
        )
    } else {
        let cause = format!("live JVM {jvm}{others} may have made it: {why}");
        let remedy = if suspect.jvm.is_stopped {
            "it is judged anew once that JVM runs on or ends"
        } else {
            "it is judged anew once that JVM ends"
        };
        let keep = Keep::unknown(Code::SuspectJvm, cause, remedy);
        // A job's own doubt ends with the job. Root's JVM that cannot be read casts its doubt on everyone.
        let is_a_strangers = !suspect.jvm.uids.contains(&entry.uid);
        match suspect.obstacle(entry.birth).filter(|_| is_a_strangers) {
            Some(obstacle) => keep.blocked_by(
                format!("live JVM {jvm} cannot be ruled out as their maker: {obstacle}; {remedy}"),
                None,
            ),
            None => keep,
        }
    })
}
