//! A PySpark driver is two processes. When the JVM dies, the Python goes on reading modules, files and
//! broadcast values from the JVM's root, and holds none of them open.

use super::finding::Keep;
use super::input::JudgeInput;
use crate::model::{Code, Entry, Jvm, Python};
use crate::spark::jvm::Role;

pub fn hold(input: &JudgeInput, main_dir: &Entry) -> Option<Keep> {
    if !main_dir.contents.as_ref()?.has_python_folder || is_in_an_unused_enclosure(input, main_dir)
    {
        return None;
    }
    // The Python made its `pyspark-*`, which set the root's ctime. Starts move when the clock is set, and dates do not.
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

/// A job's Python inherits the variables that name its enclosure, and no process has those.
fn is_in_an_unused_enclosure(input: &JudgeInput, main_dir: &Entry) -> bool {
    let uses = &input.processes.uses;
    main_dir
        .place
        .enclosure()
        .is_some_and(|name| !uses.named.contains_key(name) && !uses.sandboxes.contains_key(name))
}

/// A Python has one JVM at a time. If that is alive and older than the root, the root is that JVM's or not
/// this Python's, which the creator's question settles.
fn was_its_jvm_already(jvm: &Jvm, python: &Python, main_dir: &Entry) -> bool {
    let is_its_worker = jvm.role == Role::Executor && python.ancestors.contains(&jvm.id.pid);
    let is_its_driver = jvm.job.helpers.contains(&python.id.pid);
    is_its_worker || is_its_driver && main_dir.birth.is_some_and(|birth| jvm.started < birth)
}
