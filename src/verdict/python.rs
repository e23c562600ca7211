//! A PySpark driver is two processes. When the JVM dies, the Python goes on reading modules, files and
//! broadcast values from the JVM's root, and holds none of them open.

use super::case::Case;
use super::finding::Keep;
use crate::model::{Code, Entry, Jvm, Python};
use crate::spark::jvm::Role;

pub fn hold(case: &Case, root: &Entry) -> Option<Keep> {
    if !root.contents.as_ref()?.has_python_folder || is_in_a_deserted_enclosure(case, root) {
        return None;
    }
    // The Python made its `pyspark-*`, which set the root's ctime. Starts move when the clock is set, and dates do not.
    let is_cleared_by_times = |python: &Python| {
        let mut jvms = case.processes.jvms.iter();
        python.started > root.ctime || jvms.any(|jvm| was_its_jvm_already(jvm, python, root))
    };
    let may_have_made_it = |python: &&Python| {
        python.uids.contains(&root.uid) && (case.is_clock_in_doubt || !is_cleared_by_times(python))
    };
    let python = case.processes.pythons.iter().find(may_have_made_it)?.id;
    let cause = format!(
        "Python process {python} may be its driver, and still read the files that it shipped"
    );
    Some(Keep::unknown(
        Code::PythonMayUse,
        cause,
        "it is judged anew once that process ends",
    ))
}

/// A job's Python inherits the variables that name its enclosure, and no process has those.
fn is_in_a_deserted_enclosure(case: &Case, root: &Entry) -> bool {
    let uses = &case.processes.uses;
    root.place
        .enclosure()
        .is_some_and(|name| !uses.named.contains_key(name) && !uses.sandboxes.contains_key(name))
}

/// A Python has one JVM at a time. If that is alive and older than the root, the root is that JVM's or not
/// this Python's, which the creator's question settles.
fn was_its_jvm_already(jvm: &Jvm, python: &Python, root: &Entry) -> bool {
    let is_its_worker = jvm.role == Role::Executor && python.ancestors.contains(&jvm.id.pid);
    let is_its_other_half = jvm.job.helpers.contains(&python.id.pid);
    is_its_worker || is_its_other_half && root.birth.is_some_and(|birth| jvm.started < birth)
}
