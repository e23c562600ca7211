//! Describes a process that has just made a directory, for that directory's stamp.

use super::handles::{app_of_jvm, may_be_checkpointed};
use super::{jobs, manager_urls};
use crate::evidence::host_config::settings::{SparkSettings, work_dir_of};
use crate::evidence::kubernetes::containers::recovery_dirs;
use crate::evidence::kubernetes::name_of_pod;
use crate::fs::Links;
use crate::host::{Host, Process};
use crate::model::{Classpath, MakerProfile, StampedJob};
use crate::spark::jvm::{Role, ThreadKind};
use crate::spark::kinds::scratch_names_in;

/// The longest id that a stamp keeps. A job's user chooses them, and a longer one is left out, because half an
/// id is another id.
const LONGEST_ID: usize = 255;
const MOST_MASTERS: usize = 8;
/// With this many scratch names in its arguments and variables, a maker's are not kept. A Worker gives an
/// executor two for each disk.
const MOST_GIVEN_NAMES: usize = 512;

/// Describes `process` for a stamp. `parent` is the Python process, if the JVM only serves one.
pub fn describe_maker(host: &dyn Host, process: &Process, parent: Option<Process>) -> MakerProfile {
    let words = process.args.iter().chain(&process.environment);
    let names = words.flat_map(|word| scratch_names_in(word.as_bytes()));
    let hashes = names.map(|name| MakerProfile::hash_of(name.as_bytes()));
    let given_names = Vec::from_iter(hashes.take(MOST_GIVEN_NAMES));
    let runs_sparks_code = process.is_jvm && runs_sparks_code(host, process);
    let (settings, job) = if runs_sparks_code {
        let settings = SparkSettings::of(host, process);
        let job = job_of(host, process, &settings, parent);
        (settings, job)
    } else {
        Default::default()
    };
    MakerProfile {
        id: process.id,
        is_a_readable_jvm: process.is_jvm && process.is_readable,
        role: Role::of_command_line(&process.args),
        runs_sparks_code,
        works_for_adoption: !recovery_dirs(process, &settings).is_empty(),
        given_names: (given_names.len() < MOST_GIVEN_NAMES)
            .then(|| given_names.into_iter().collect()),
        job,
    }
}

fn runs_sparks_code(host: &dyn Host, jvm: &Process) -> bool {
    let runs_a_context = || {
        let threads = host.threads(jvm).threads;
        let mut kinds = threads
            .iter()
            .filter_map(|thread| ThreadKind::of_name(&thread.name));
        kinds.any(|kind| matches!(kind, ThreadKind::EventLoop | ThreadKind::Marker))
    };
    jvm.args
        .iter()
        .any(|arg| arg.starts_with("org.apache.spark."))
        || runs_a_context()
}

fn job_of(
    host: &dyn Host,
    jvm: &Process,
    settings: &SparkSettings,
    parent: Option<Process>,
) -> StampedJob {
    let details = jobs::details(host, jvm, Classpath::HasSpark, settings, parent.as_slice());
    let whole = |id: &str| (id.len() <= LONGEST_ID).then(|| id.to_owned());
    StampedJob {
        app_id: app_of_jvm(jvm).as_deref().and_then(whole),
        executor_id: jvm.option("--executor-id").and_then(whole),
        app_name: details.label.name.as_deref().map(Into::into),
        submitter: details.label.submitter.as_deref().map(Into::into),
        command: details.command.as_deref().map(Into::into),
        masters: manager_urls::masters_of(jvm)
            .filter_map(whole)
            .take(MOST_MASTERS)
            .collect(),
        work_dir: Some(jvm)
            .filter(|jvm| Role::of_command_line(&jvm.args) == Role::Worker)
            .and_then(work_dir_of)
            .and_then(|dir| host.stat(&jvm.reach(dir), Links::Follow).ok())
            .map(|stat| stat.id),
        pod: name_of_pod(host, jvm),
        is_driver: jvm
            .args
            .iter()
            .any(|arg| arg == "org.apache.spark.deploy.SparkSubmit")
            && jvm.option("--executor-id").is_none(),
        may_be_checkpointed: may_be_checkpointed(jvm),
    }
}
