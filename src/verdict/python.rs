//! Keeps a main `spark-*` that a PySpark driver's Python may still read.
//!
//! Such a driver is two processes. When the JVM dies, the Python goes on reading modules, files and broadcast
//! values from the JVM's main directory, and holds none of them open.

use super::finding::Keep;
use super::input::JudgeInput;
use crate::model::{Code, Entry, Jvm, Python};
use crate::spark::jvm::Role;

/// Keeps a directory with a `pyspark-*` in it while a Python lives that may have made that folder.
pub fn hold(input: &JudgeInput, main_dir: &Entry) -> Option<Keep> {
    if !main_dir.contents.as_ref()?.has_python_folder || is_in_an_unused_enclosure(input, main_dir)
    {
        return None;
    }
    // The Python that made the `pyspark-*` set this ctime, so one that started later is cleared. That needs a
    // steady clock: starts move when the clock is set, and dates do not.
    let is_cleared_by_times = |python: &Python| {
        let mut jvms = input.processes.jvms.iter();
        python.started > main_dir.ctime
            || jvms.any(|jvm| was_its_jvm_already(jvm, python, main_dir))
    };
    let may_have_made_it = |python: &&Python| {
        python.uids.contains(&main_dir.uid)
            && (input.is_clock_in_doubt || !is_cleared_by_times(python))
    };
    let python = input.processes.pythons.iter().find(may_have_made_it)?.id;
    let cause = format!(
        "Python process {python} may be its driver, and still read the files that it shipped"
    );
    Some(Keep::unknown(
        Code::PythonMayUse,
        cause,
        "it is judged anew once that process ends",
    ))
}

/// Whether it lies in an enclosure that no process names or belongs to. A job's Python would name it, because
/// it inherits the job's variables.
fn is_in_an_unused_enclosure(input: &JudgeInput, main_dir: &Entry) -> bool {
    let uses = &input.processes.uses;
    main_dir
        .place
        .enclosure()
        .is_some_and(|name| !uses.named.contains_key(name) && !uses.sandboxes.contains_key(name))
}

/// Whether `python` is a worker of this live executor, or belongs to this live driver, which is older than
/// `main_dir`. A Python has one JVM at a time, so the directory is then that JVM's or not this Python's, which
/// the maker's question settles.
fn was_its_jvm_already(jvm: &Jvm, python: &Python, main_dir: &Entry) -> bool {
    let is_its_worker = jvm.role == Role::Executor && python.ancestors.contains(&jvm.id.pid);
    let is_its_driver = jvm.job.helpers.contains(&python.id.pid);
    is_its_worker || is_its_driver && main_dir.birth.is_some_and(|birth| jvm.started < birth)
}
