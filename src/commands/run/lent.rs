//! Makes the fresh local directories that a job with no PATH is lent, and the variables that send it there.

use crate::evidence::discovery::discover_with_config;
use crate::fs::{Stat, cause};
use crate::model::{FileId, shell_word};
use crate::output::console::warn;
use crate::spark::names::LENT_PREFIX;
use crate::study::Round;
use anyhow::{Result, ensure};
use rustix::fs::StatVfsMountFlags;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const LOCAL_DIRS: &str = "SPARK_LOCAL_DIRS";
/// The variable whose options Spark's launcher puts on the driver's command line. `JAVA_TOOL_OPTIONS` would add
/// a line to the job's output.
const JAVA_OPTIONS: &str = "SPARK_SUBMIT_OPTS";
/// Names a file that bash reads before any script.
const BASH_ENV: &str = "BASH_ENV";
/// That file's name, in the first of the directories.
pub const HOOK: &str = ".sparkdirs-env";

/// A fresh local directory that was made for the job.
#[derive(Clone)]
pub struct Lent {
    pub path: PathBuf,
    pub id: FileId,
    /// True if it is on a `noexec` mount, from which a JVM cannot load the libraries that it unpacks.
    is_noexec: bool,
}

/// Makes one fresh directory on each of the disks that Spark would have used.
pub fn make(round: &Round) -> Result<Vec<Lent>> {
    let (mut lent, mut failures) = (Vec::new(), Vec::new());
    for base in sparks_disks(round) {
        match round.supervisor.call_on(&base, make_in) {
            Ok(made) => lent.push(made),
            Err(error) => failures.push(format!(
                "cannot make a local directory in {}: {}",
                base.display(),
                cause(error)
            )),
        }
    }
    ensure!(
        !lent.is_empty(),
        "{}; set {LOCAL_DIRS} to another folder",
        failures.join("; ")
    );
    // Spark, too, goes on without a disk that has failed.
    failures.into_iter().for_each(warn);
    Ok(lent)
}

fn variable(name: &str) -> OsString {
    std::env::var_os(name).unwrap_or_default()
}

fn sparks_disks(round: &Round) -> Vec<PathBuf> {
    let named = variable(LOCAL_DIRS).to_string_lossy().into_owned();
    let named = named
        .split(',')
        .map(str::trim)
        .filter(|dir| !dir.is_empty());
    let mut disks = Vec::from_iter(named.map(PathBuf::from));
    if disks.is_empty() {
        let host = round.settings.sources.host.clone();
        let configured = round.supervisor.run_one(move |_| {
            let dirs = discover_with_config(&*host, &[])
                .1
                .default_local_dirs
                .into_iter();
            // Skip those that we cannot write to: they may be a Worker's, and closed to the account that
            // submits.
            let is_closed = |dir: &PathBuf| {
                let nearest = dir.ancestors().find(|dir| host.exists(dir)).unwrap_or(dir);
                rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK).is_err()
            };
            Vec::from_iter(dirs.filter(|dir| !is_closed(dir)))
        });
        disks.extend(configured.unwrap_or_default());
    }
    if disks.is_empty() {
        let tmpdir = variable("TMPDIR");
        disks.push(if tmpdir.is_empty() {
            "/tmp".into()
        } else {
            tmpdir.into()
        });
    }
    disks
}

fn make_in(base: &Path) -> io::Result<Lent> {
    std::fs::create_dir_all(base)?;
    let base = base.canonicalize()?;
    if base.as_os_str().as_encoded_bytes().contains(&b',') {
        return Err(io::Error::other("Spark would split its path at the comma"));
    }
    let is_noexec = rustix::fs::statvfs(&base)?
        .f_flag
        .contains(StatVfsMountFlags::NOEXEC);
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(LENT_PREFIX)
        .rand_bytes(10)
        .permissions(PermissionsExt::from_mode(0o700));
    let path = builder.tempdir_in(base)?.keep();
    let id = Stat::of_name(rustix::fs::CWD, &path)?.id;
    Ok(Lent {
        path,
        id,
        is_noexec,
    })
}

/// The JVM option that moves `java.io.tmpdir` into a lent directory, as YARN does, because a killed JVM leaves
/// its libraries and a `spark-*` there. `None` if the job has set it, or if all of them are `noexec`.
fn tmpdir_option(lent: &[Lent]) -> Option<String> {
    let sets_it = |name: &&str| variable(name).to_string_lossy().contains("java.io.tmpdir");
    if ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"]
        .iter()
        .any(sets_it)
    {
        return None;
    }
    let path = lent
        .iter()
        .find(|lent| !lent.is_noexec)?
        .path
        .to_string_lossy();
    let quoted = path.replace('\\', "\\\\").replace('"', "\\\"");
    Some(format!("\"-Djava.io.tmpdir={quoted}\" "))
}

/// Writes the bash hook, and returns the environment variables that send the job to the lent directories.
pub fn variables(lent: &[Lent], round: &Round) -> Vec<(&'static str, OsString)> {
    let Some(first) = lent.first() else {
        return Vec::new();
    };
    let dirs = Vec::from_iter(lent.iter().map(|lent| lent.path.as_os_str())).join(",".as_ref());
    let tmpdir_option = tmpdir_option(lent);
    let hook = first.path.join(HOOK);
    let script = hook_script(&dirs, tmpdir_option.as_deref().unwrap_or_default());
    let mut variables = vec![(LOCAL_DIRS, dirs)];
    if let Some(option) = tmpdir_option {
        // Ours goes first: the last one wins, and that should be the caller's own setting.
        variables.push((
            JAVA_OPTIONS,
            [option.into(), variable(JAVA_OPTIONS)].join("".as_ref()),
        ));
    }
    match round
        .supervisor
        .call_on(&hook, |hook| std::fs::write(hook, script))
    {
        Ok(()) => variables.push((BASH_ENV, hook_as_bash_reads_it(&hook))),
        Err(error) => warn(format!("cannot write {}: {}", hook.display(), cause(error))),
    }
    variables
}

/// Escapes the hook's path for `BASH_ENV`, whose value bash expands as if it stood in double quotes.
fn hook_as_bash_reads_it(hook: &Path) -> OsString {
    let escape = |text: String, special: char| text.replace(special, &format!("\\{special}"));
    ['\\', '$', '`']
        .into_iter()
        .fold(hook.to_string_lossy().into_owned(), escape)
        .into()
}

/// The text of the bash hook, which undoes our variables if Spark's launcher submits in cluster mode. Only the
/// launcher knows whether a script of the job does that.
fn hook_script(lent_dirs: &OsString, tmpdir_option: &str) -> String {
    let values = [
        ("lent", lent_dirs.clone()),
        ("tmpdir_option", tmpdir_option.into()),
        ("callers_dirs", variable(LOCAL_DIRS)),
        ("callers_file", variable(BASH_ENV)),
    ];
    let lines = values.map(|(name, value)| format!("sparkdirs_{name}={}\n", shell_word(value)));
    lines.concat() + include_str!("before_spark_class.bash")
}
