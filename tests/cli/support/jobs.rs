//! Shell scripts as the jobs of `run`.

use crate::support::site::*;
use serde_json::Value;
use std::process::{Child, Command, Stdio};

/// `new FOLDER PREFIX` sets `$dir`. `sampled` holds still for many samples, even on a busy machine.
const PRELUDE: &str = r#"
set -e
new() { mkdir -p "$1"; dir="$1/$2-$(cat /proc/sys/kernel/random/uuid)"; mkdir "$dir"; }
fill() { mkdir -p "${1%/*}"; head -c "$2" /dev/zero > "$1"; }
sampled() { sleep "${1:-2}"; }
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
