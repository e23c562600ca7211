//! Shell scripts as the jobs of `run`.

use crate::support::progress::{wait_for_evidence, wait_for_inspection};
use crate::support::site::*;
use rustix::fs::{Mode, OFlags};
use serde_json::Value;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// `new FOLDER PREFIX` sets `$dir`. `surveyed [FOLDER]` holds still until `run` has made a whole survey and sample
/// of a folder that it was given or has lent, and `inspected INDEX` until it has inspected the job's files.
/// Those two need [`attend`].
pub const PRELUDE: &str = r#"
set -e
new() { mkdir -p "$1"; dir="$1/$2-$(cat /proc/sys/kernel/random/uuid)"; mkdir "$dir"; }
fill() { mkdir -p "${1%/*}"; head -c "$2" /dev/zero > "$1"; }
await() { printf %s "$2" > "$OUTSIDE/subject"; mkfifo "$OUTSIDE/$1"; cat "$OUTSIDE/$1"; }
surveyed() { await survey "${1:-$ROOT}"; }
inspected() { await inspection "$1"; }
until_told() { touch "$OUTSIDE/waiting"; while ! test -e "$OUTSIDE/go"; do sleep 0.02; done; }
"#;

/// `run` with `args`, for JSON. The script has `$ROOT` and `$OUTSIDE`, and the functions above.
pub fn job(site: &Site, args: &[&str], script: &str) -> Command {
    job_in_words(site, &[&["--json"], args].concat(), script)
}

pub fn job_in_words(site: &Site, args: &[&str], script: &str) -> Command {
    let script = format!("{PRELUDE}{script}");
    let mut command = site.command(
        &[
            &["run", "--interval=20ms"],
            args,
            &["--", "sh", "-c", &script],
        ]
        .concat(),
    );
    command
        .env("ROOT", &site.root)
        .env("OUTSIDE", &site.outside)
        .env("TMPDIR", &site.root);
    command
}

pub fn finish(command: &mut Command) -> Done {
    command.output().unwrap().into()
}

/// Like [`finish`], and lets the script go on from each `surveyed` and `inspected` once that has happened.
pub fn attend(site: &Site, command: &mut Command) -> Done {
    let child = command.spawn().unwrap();
    let run = std::thread::spawn(|| child.wait_with_output().unwrap());
    // This end of a FIFO opens only once the script waits at the other.
    let request = |what: &'static str| {
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let fifo = rustix::fs::open(site.outside.join(what), flags, Mode::empty());
        Some((what, fifo.ok()?))
    };
    loop {
        let mut asked = None;
        wait_for("the job to wait or to end", || {
            asked = request("survey").or_else(|| request("inspection"));
            asked.is_some() || run.is_finished()
        });
        let Some((what, _closed_to_go_on)) = asked else {
            return run.join().unwrap().into();
        };
        let subject = std::fs::read_to_string(site.outside.join("subject")).unwrap();
        match what {
            "survey" => wait_for_evidence(Path::new(&subject), || {}),
            _ => wait_for_inspection(Path::new(&subject)),
        }
        std::fs::remove_file(site.outside.join(what)).unwrap();
    }
}

/// Returns once the script has reached `until_told`.
pub fn start(site: &Site, command: &mut Command) -> Child {
    let child = command.stdin(Stdio::null()).spawn().unwrap();
    wait_for("the job", || exists(&site.outside.join("waiting")));
    child
}

pub fn tell(site: &Site, job: Child) -> Done {
    write(site.outside.join("go"), "");
    job.wait_with_output().unwrap().into()
}

pub fn report_of(done: &Done) -> Value {
    serde_json::from_str(done.out.lines().last().expect(&done.err)).unwrap()
}

pub fn broken_rules(report: &Value) -> Vec<&str> {
    let violations = rows(&report["violations"]).iter();
    violations
        .map(|violation| violation["rule"].as_str().unwrap())
        .collect()
}
