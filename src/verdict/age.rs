//! Makes a dead directory wait: `--min-age` is a margin on top of the proofs, and `--keep-logs` leaves time for
//! whoever wants to know why a job failed.

use super::finding::Keep;
use super::input::{JudgeInput, Unwalked};
use crate::model::{Code, Entry, HalfRemoved, Verdict, short_duration};

/// Keeps a directory that changed too recently, or that was not walked. It is asked only of a directory that
/// nothing else keeps.
pub fn too_young(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    let Some(contents) = &entry.contents else {
        return match input.unwalked {
            Unwalked::AssumeHarmless => None,
            Unwalked::Keep => Some(Keep::unknown(
                Code::ContentsUnreadable,
                "its contents were not read",
                "run again",
            )),
        };
    };
    let recent =
        |message, remedy| Some(Keep::new(Verdict::Recent, Code::TooYoung, message, remedy));
    // It changed during this run, so a process that we did not see is writing, whatever `--min-age` is.
    if input.clock.began < contents.newest && contents.newest <= input.clock.now {
        return recent("it changed during this run".into(), "run again");
    }
    // The run that began to remove it has already waited for what was in it then.
    if matches!(entry.half_removed, Some(HalfRemoved::At(marked)) if contents.newest <= marked) {
        return None;
    }
    let log_age = contents
        .newest_log
        .map(|newest| input.clock.began.since(newest));
    if let Some(age) = log_age.filter(|age| *age < input.policy.keep_logs) {
        let (age, wanted) = (
            short_duration(age),
            humantime::format_duration(input.policy.keep_logs),
        );
        let message =
            format!("it has a log or a heap dump from {age} ago, within --keep-logs {wanted}");
        return Some(Keep::new(
            Verdict::Recent,
            Code::LogsKept,
            message,
            "wait, or lower --keep-logs",
        ));
    }
    let idle = input.clock.began.since(contents.newest);
    if idle >= input.policy.min_age {
        return None;
    }
    let (idle, wanted) = (
        short_duration(idle),
        humantime::format_duration(input.policy.min_age),
    );
    recent(
        format!("it changed {idle} ago, within --min-age {wanted}"),
        "wait, or lower --min-age",
    )
}
