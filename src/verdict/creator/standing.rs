//! How one live JVM stands to one directory: the rules for every kind, and then those of its own.

use super::places::is_outside_enclosure;
use super::subject::{Claim, Standing, Subject};
use super::suspect::Suspect;
use super::{artifacts, block_dirs, roots, worker};
use crate::spark::jvm::Role;
use crate::spark::kinds::{Kind, Maker};
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;

pub fn standing(suspect: &Suspect, subject: &Subject) -> Standing {
    let dir = &*subject.dir;
    let cleared = subject.cleared_by([
        (Rule::HasNoSpark, &|| {
            suspect.has_no_spark() && dir.kind.maker() != Maker::AnyJob
        }),
        (Rule::RoleMakesNone, &|| {
            !role_makes(suspect.jvm.role, dir.kind)
        }),
        (Rule::OtherOwner, &|| {
            !suspect.may_own(dir.uid, subject.entry)
        }),
        (Rule::StartedLater, &|| {
            !dir.kind.may_be_taken_over() && suspect.started_after(subject.born_by())
        }),
    ]);
    if let Some(cleared) = cleared {
        return cleared;
    }
    if !Premise::JvmStandsElsewhere.holds(!subject.is_in_sandbox_of(&suspect.jvm)) {
        return Claim::InItsSandbox.into();
    }
    if subject.neighbours.all.has_failed_read {
        return Claim::Suspect("a folder in which its own directories may lie could not be read")
            .into();
    }
    // What lies in a `spark-*` or an `artifacts-*` was put there by its maker, or by that maker's executors.
    let of_parent = || {
        let of_parent = standing(suspect, &subject.parent()?);
        matches!(of_parent, Standing::Cleared(_)).then_some(of_parent)
    };
    let at_any_time = Claim::Suspect("a job can make this at any time").into();
    match dir.kind.maker() {
        Maker::BlockManager => block_dirs::standing(suspect, subject),
        Maker::FirstExecutor => block_dirs::standing_to_shared(suspect, subject),
        Maker::Worker => of_parent()
            .unwrap_or(Claim::Suspect("it may have made the spark-* that holds it").into()),
        Maker::SparkJvm if suspect.jvm.role == Role::Worker => {
            of_parent().unwrap_or_else(|| worker::standing(suspect, subject))
        }
        Maker::SparkJvm => of_parent().unwrap_or_else(|| roots::standing(suspect, subject)),
        Maker::SqlSession => artifacts::standing(suspect, subject),
        Maker::SparkJob => of_parent()
            .or_else(|| {
                subject.cleared_by([(Rule::OutsideEnclosure, &|| {
                    is_outside_enclosure(suspect, subject)
                })])
            })
            .unwrap_or(at_any_time),
        Maker::AnyJob | Maker::ClusterManager | Maker::AnyJvm => at_any_time,
    }
}

/// A role comes from the main class alone. A JVM that we cannot name may make anything.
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
