//! A shuffle service's own word that it has let go of an application.

use crate::model::{Entry, LogPosition, ServiceLines};
use crate::spark::ids::AppId;
use crate::spark::log_file::is_rotation_of;
use crate::verdict::input::JudgeInput;
use crate::verdict::premise::Premise;
use crate::verdict::trust::trusts;

/// Words for a service's log line that removes `app_id`, if it is trusted and no registration can have
/// followed.
pub fn logged(input: &JudgeInput, app_id: &AppId, entry: &Entry) -> Option<String> {
    let all = input.facts.records.service_lines.get(app_id)?;
    // A Worker also removes an idle application that is still running. If the service has been quiet since,
    // what registered later is in no log. So the removal covers only scratch that a log shows before it.
    let registrations = input.facts.records.registrations_of(entry.name());
    let is_in_a_log = registrations
        .iter()
        .any(|known| known.source.line.is_some());
    if !Premise::ServiceLoggedItsRegistration.holds(is_in_a_log || entry.kind.is_leftover()) {
        return None;
    }
    all.iter().find_map(|lines| {
        let removed = lines.removed.as_ref()?;
        // A job can print what it likes.
        if !trusts(entry, &lines.log)
            || !Premise::RemovalIsTheServicesWord.holds(!lines.is_a_jobs_log)
        {
            return None;
        }
        // The application may have registered again, perhaps in a file that we cannot read.
        let has_unread_rotation = input
            .facts
            .gaps
            .iter()
            .any(|gap| gap.path.parent() == lines.log.path.parent());
        let came_last = all.iter().all(|other| {
            other
                .registered
                .as_ref()
                .is_none_or(|registered| is_later((lines, removed), (other, registered)))
        });
        if !Premise::ServiceLogsAreWhole.holds(!has_unread_rotation)
            || !Premise::RemovalCameLast.holds(came_last)
        {
            return None;
        }
        Some(format!(
            "the shuffle service logged its removal ({}:{})",
            lines.log, removed.line
        ))
    })
}

/// Whether the first line was written after the second. It is `false` when the order cannot be told.
fn is_later(
    (log, mark): (&ServiceLines, &LogPosition),
    (other_log, other): (&ServiceLines, &LogPosition),
) -> bool {
    let (path, other_path) = (&*log.log.path, &*other_log.log.path);
    if path == other_path {
        return mark.line > other.line;
    }
    // The current file is the latest of its series whatever the clock did.
    if is_rotation_of(other_path, path) {
        return true;
    }
    !is_rotation_of(path, other_path) && other.time.is_some() && mark.time > other.time
}
