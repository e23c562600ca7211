//! Tries to clear one live JVM of one directory: by the rules for every kind, and then by those of its own
//! kind.

use super::candidate::Candidate;
use super::judged_dir::{Clearance, Indication, JudgedDir};
use super::places::is_outside_enclosure;
use super::{artifacts, block_dirs, spark_dirs, worker};
use crate::spark::jvm::Role;
use crate::spark::kinds::{Kind, Maker};
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;

pub fn clearance(candidate: &Candidate, judged: &JudgedDir) -> Clearance {
    let dir = &*judged.dir;
    let cleared = judged.cleared_by([
        (Rule::HasNoSpark, &|| {
            candidate.has_no_spark() && dir.kind.maker() != Maker::AnyJob
        }),
        (Rule::RoleMakesNone, &|| {
            !role_makes(candidate.jvm.role, dir.kind)
        }),
        (Rule::OtherOwner, &|| {
            !candidate.may_own(dir.uid, judged.entry)
        }),
        (Rule::StartedLater, &|| {
            !dir.kind.may_be_taken_over() && candidate.started_after(judged.born_by())
        }),
    ]);
    if let Some(cleared) = cleared {
        return cleared;
    }
    if !Premise::JvmIsNotInItsSandbox.holds(!judged.is_in_sandbox_of(&candidate.jvm)) {
        return Indication::InItsSandbox.into();
    }
    if judged.neighbours.all.has_failed_read {
        return Indication::NotRuledOut(
            "a folder in which its own directories may lie could not be read",
        )
        .into();
    }
    // What lies in a `spark-*` or an `artifacts-*` was put there by its maker, or by that maker's executors.
    let of_parent = || {
        let of_parent = clearance(candidate, &judged.parent()?);
        matches!(of_parent, Clearance::Cleared(_)).then_some(of_parent)
    };
    let at_any_time = Indication::NotRuledOut("a job can make this at any time").into();
    match dir.kind.maker() {
        Maker::BlockManager => block_dirs::clearance(candidate, judged),
        Maker::FirstExecutor => block_dirs::clearance_of_merge_manager(candidate, judged),
        Maker::Worker => of_parent().unwrap_or(
            Indication::NotRuledOut("it may have made the spark-* that holds it").into(),
        ),
        Maker::SparkJvm if candidate.jvm.role == Role::Worker => {
            of_parent().unwrap_or_else(|| worker::clearance(candidate, judged))
        }
        Maker::SparkJvm => of_parent().unwrap_or_else(|| spark_dirs::clearance(candidate, judged)),
        Maker::SqlSession => artifacts::clearance(candidate, judged),
        Maker::SparkJob => of_parent()
            .or_else(|| {
                judged.cleared_by([(Rule::OutsideEnclosure, &|| {
                    is_outside_enclosure(candidate, judged)
                })])
            })
            .unwrap_or(at_any_time),
        Maker::AnyJob | Maker::ClusterManager | Maker::AnyJvm => at_any_time,
    }
}

/// Whether a JVM with this role can make this kind of directory. A role comes from the main class alone, so a
/// JVM that we cannot name may make anything.
fn role_makes(role: Role, kind: Kind) -> bool {
    match role {
        Role::Master
        | Role::ResourceManager
        | Role::HistoryServer
        | Role::NodeManager
        | Role::ExecutorLauncher
        | Role::ShuffleService => false,
        Role::Worker => matches!(kind.maker(), Maker::SparkJvm | Maker::Worker),
        Role::Executor => matches!(
            kind.maker(),
            Maker::BlockManager
                | Maker::FirstExecutor
                | Maker::SparkJvm
                | Maker::SparkJob
                | Maker::AnyJob
        ),
        Role::DriverWrapper | Role::Other => true,
    }
}
