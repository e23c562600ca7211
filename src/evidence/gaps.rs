//! Describes a source that could not be read, so that the judge can tell whom it might have spoken for.

use crate::fs::Links;
use crate::host::{FailedRead, FailedReadKind, Host, Process};
use crate::model::{Gap, Unread};
use crate::spark::jvm::Role;
use crate::spark::layout::Place;
use std::collections::HashSet;
use std::path::Path;

/// Makes the gap for `path`, with the owner and device of the nearest part of it that can be seen.
pub fn gap(host: &dyn Host, path: &Path, unread: Unread, message: String) -> Gap {
    let nearest = path
        .ancestors()
        .find_map(|above| host.stat(above, Links::Refuse).ok());
    Gap {
        path: path.into(),
        message,
        unread,
        owner: nearest.map(|stat| stat.uid),
        device: nearest.map(|stat| stat.id.dev),
        app_id: Place::of(path).app_id,
    }
}

/// The gaps that failed reads leave, whether or not their readers reported them.
///
/// A refusal of someone who is not root, and a hang, are left to the reader, which knows whose file it was.
pub fn of_failures(host: &dyn Host, failures: &[FailedRead], live: &[Process]) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for FailedRead {
        path,
        kind,
        message,
    } in failures
    {
        let through = live.iter().find(|process| path.starts_with(&process.dir));
        let is_unexpected = match kind {
            FailedReadKind::Broken => true,
            FailedReadKind::Refused => host.is_privileged() && !path.starts_with("/proc"),
            FailedReadKind::Hung | FailedReadKind::ProcessTable => false,
        };
        match through.filter(|process| process.is_jvm && process.is_readable) {
            Some(jvm) => gaps.extend(of_jvm(jvm, path, message)),
            None if is_unexpected => gaps.push(failed(path, message)),
            None => {}
        }
    }
    for jvm in live.iter().filter(|process| process.is_jvm) {
        if let Some(message) = &jvm.failed_handle {
            gaps.extend(of_jvm(jvm, &jvm.dir, message));
        }
    }
    gaps
}

/// A gap that may hide anything.
pub fn failed(path: &Path, message: &str) -> Gap {
    Gap {
        path: path.into(),
        message: message.into(),
        unread: Unread::Failed,
        owner: None,
        device: None,
        app_id: None,
    }
}

/// A gap for a path that does not answer.
pub fn hung(path: &Path, message: &str) -> Gap {
    Gap {
        unread: Unread::Hung,
        ..failed(path, message)
    }
}

/// The gaps for a JVM's file that could not be read. One means that fewer directories can be proved not to be
/// that JVM's. A daemon gets a second, because the file may have led to its service's records.
fn of_jvm(jvm: &Process, path: &Path, message: &str) -> impl Iterator<Item = Gap> {
    let may_serve = matches!(
        Role::of_command_line(&jvm.args),
        Role::Worker | Role::NodeManager | Role::ShuffleService
    );
    let kinds = [
        Some(Unread::JvmFile(jvm.id)),
        may_serve.then_some(Unread::Daemons),
    ];
    kinds.into_iter().flatten().map(move |unread| Gap {
        unread,
        ..failed(path, message)
    })
}

/// Adds those of `more` that say something new.
pub fn add_new(gaps: &mut Vec<Gap>, more: Vec<Gap>) {
    // These speak for every directory, so one of them stands for the others.
    let breadth = |gap: &Gap| match gap.unread {
        Unread::Named | Unread::Database | Unread::Daemons | Unread::Failed => Unread::Failed,
        other @ (Unread::JvmFile(_)
        | Unread::Hung
        | Unread::Managers
        | Unread::OtherFolder
        | Unread::OtherLog) => other,
    };
    let mut known =
        HashSet::<_>::from_iter(gaps.iter().map(|gap| (gap.path.clone(), breadth(gap))));
    gaps.extend(
        more.into_iter()
            .filter(|gap| known.insert((gap.path.clone(), breadth(gap)))),
    );
}
