//! The settings that would make an application leave less on the disk.

use crate::model::{Entry, Judgement, Verdict};
use crate::spark::block::FileKind;
use crate::spark::kinds::Kind;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most pieces of advice that are given, since more would not be read.
const MOST: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Advice {
    pub setting: &'static str,
    /// A sentence for the job's owner.
    pub message: &'static str,
}

const REMOVE_SHUFFLE: Advice = Advice {
    setting: "spark.shuffle.service.removeShuffle",
    message: "Set spark.shuffle.service.removeShuffle=true (Spark 3.3 and later), so that the shuffle service deletes a shuffle once the job no longer refers to it.",
};
const COLLECT_SOONER: Advice = Advice {
    setting: "spark.cleaner.periodicGC.interval",
    message: "Spark deletes a shuffle only after the driver has garbage-collected it, so drop DataFrames that are done with, and lower spark.cleaner.periodicGC.interval (30min by default).",
};
const UNPERSIST: Advice = Advice {
    setting: "spark.rdd.compress",
    message: "Call unpersist() on cached data that is done with, and set spark.rdd.compress=true.",
};
const SPILL_LESS: Advice = Advice {
    setting: "spark.sql.shuffle.partitions",
    message: "Tasks spill less with more partitions (spark.sql.shuffle.partitions) or more memory (spark.executor.memory).",
};
const STOP_CLEANLY: Advice = Advice {
    setting: "spark.executor.memoryOverhead",
    message: "Spark leaves its scratch behind when a JVM is killed, so end the job with spark.stop(), and raise spark.executor.memoryOverhead if executors are killed for their memory.",
};
const CLEAN_WORK_DIRS: Advice = Advice {
    setting: "spark.worker.cleanup.enabled",
    message: "The Worker removes ended applications' jars and logs if it has spark.worker.cleanup.enabled=true, and spark.executor.logs.rolling.maxRetainedFiles bounds rolled logs.",
};
const LOG_LESS: Advice = Advice {
    setting: "spark.log.level",
    message: "Log less, for example with spark.log.level=WARN (Spark 3.5 and later), and print less from tasks.",
};
const SHARE_JARS: Advice = Advice {
    setting: "spark.yarn.archive",
    message: "With spark.yarn.archive, jobs share one copy of Spark's jars on each node.",
};

fn for_files(entry: &Entry, verdict: Verdict, files: FileKind) -> Option<Advice> {
    use FileKind::{Engine, Pyspark, Rdd, Temp};
    match (entry.kind, verdict, files) {
        (Kind::WorkDir, ..) => Some(CLEAN_WORK_DIRS),
        (Kind::YarnLogs, ..) => Some(LOG_LESS),
        (Kind::YarnAppcache, ..) => Some(SHARE_JARS),
        (kind, ..) if kind.is_leftover() => None,
        (_, Verdict::Orphan | Verdict::Recent, _) => Some(STOP_CLEANLY),
        (.., Rdd) => Some(UNPERSIST),
        (.., Temp | Engine | Pyspark) => Some(SPILL_LESS),
        (_, Verdict::InUse, files) if files.is_servable() => Some(COLLECT_SOONER),
        (.., files) if files.is_servable() => Some(REMOVE_SHUFFLE),
        _ => None,
    }
}

/// Returns the advice for these entries, that which bears on the most bytes first. What bears on under a
/// twentieth of the bytes is left out.
pub fn advise<'a>(rows: impl Iterator<Item = (&'a Entry, &'a Judgement)>) -> Vec<Advice> {
    let mut bytes: BTreeMap<Advice, u64> = BTreeMap::new();
    for (entry, judgement) in rows {
        for (files, tally) in entry.contents.iter().flat_map(|contents| &contents.by_kind) {
            if let Some(advice) =
                for_files(entry, judgement.verdict, *files).filter(|_| tally.files > 0)
            {
                *bytes.entry(advice).or_default() += tally.bytes;
            }
        }
    }
    let least = bytes.values().sum::<u64>() / 20;
    let mut ranked = Vec::from_iter(bytes.into_iter().filter(|(_, bytes)| *bytes >= least));
    ranked.sort_by_key(|(_, bytes)| Reverse(*bytes));
    ranked
        .into_iter()
        .take(MOST)
        .map(|(advice, _)| advice)
        .collect()
}
