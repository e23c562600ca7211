//! `run` as a wrapper: the job's streams, signals and lifetime are its own.

use crate::support::jobs::*;
use crate::support::site::*;
use crate::support::tmux::Tmux;
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::io::Write;
use std::process::Stdio;

#[test]
fn the_streams_pass_through_and_quiet_adds_nothing() {
    let site = Site::new();
    let mut command = job_in_words(&site, &["-q"], "cat; printf problem >&2");
    let mut running = command.stdin(Stdio::piped()).spawn().unwrap();
    running
        .stdin
        .take()
        .unwrap()
        .write_all(b"\xff no end of line")
        .unwrap();
    let output = running.wait_with_output().unwrap();
    assert_eq!(
        (&output.stdout[..], &output.stderr[..]),
        (&b"\xff no end of line"[..], &b"problem"[..])
    );
    assert_eq!(
        report_of(&finish(&mut job(&site, &[], "printf no-end-of-line")))["job"]["exit_code"],
        0
    );

    let full = fs::File::create("/dev/full").unwrap();
    finish(job(&site, &[], "exit 9").stdout(full)).exits(9);
}

#[test]
fn each_signal_reaches_the_job_and_what_its_script_has_started() {
    for signal in [
        Signal::TERM,
        Signal::INT,
        Signal::HUP,
        Signal::QUIT,
        Signal::USR1,
    ] {
        let mut site = Site::new();
        let script = format!("trap 'exit 42' {}; until_told", signal.as_raw());
        // The test runner may have been started with some of them ignored.
        site.wrapper = vec!["env".into(), "--default-signal".into()];
        let running = start(&site, &mut job(&site, &[], &script));
        kill_process(Pid::from_child(&running), signal).unwrap();
        Done::from(running.wait_with_output().unwrap()).exits(42);
    }
    let site = Site::new();
    let script = r#"(new "$SPARK_LOCAL_DIRS" blockmgr; until_told); echo never"#;
    let running = start(&site, &mut job(&site, &[], script));
    kill_process(Pid::from_child(&running), Signal::TERM).unwrap();
    let report = report_of(&Done::from(running.wait_with_output().unwrap()).exits(143));
    assert_eq!(
        (
            rows(&report["left_behind"]).len(),
            site.root.read_dir().unwrap().count()
        ),
        (1, 0)
    );
}

#[test]
fn an_ignored_signal_stays_ignored_and_no_timeout_ends_the_job() {
    let mut site = Site::new();
    site.wrapper = vec!["nohup".into()];
    let running = start(
        &site,
        &mut job(
            &site,
            &["--timeout=4s"],
            "until_told; kill -HUP $$; sleep 8",
        ),
    );
    kill_process(Pid::from_child(&running), Signal::HUP).unwrap();
    tell(&site, running).exits(0);
}

#[test]
fn ctrl_c_reaches_the_job_once_and_it_can_read_the_terminal() {
    let site = Site::new();
    if let Some(tmux) = Tmux::open(&site).filter(|_| has("perl")) {
        // Signals are passed on in order, so a second SIGINT would come before the job's SIGUSR1 returns to it.
        let perl = r#"$SIG{INT} = sub { $n++ }; $SIG{USR1} = sub { $back++ }; $line = <STDIN>; print "read $line";
            sleep 1 until $n; kill USR1, getppid; sleep 1 until $back; print "caught $n\n""#;
        let (script, binary) = (
            write(site.outside.join("job.pl"), perl),
            env!("CARGO_BIN_EXE_sparkdirs"),
        );
        tmux.enter(&format!(
            "{binary} run --config /dev/null {} -- perl {}",
            text(&site.root),
            text(&script)
        ));
        tmux.enter("a line");
        tmux.sees("read a line");
        tmux.press("C-c");
        assert!(tmux.sees("perl exited 0").contains("caught 1"));

        let once = format!(
            "{binary} run -q --config /dev/null . -- sh -c 'echo began $0; exec sleep 600' $turn"
        );
        let script = write(
            site.outside.join("loop"),
            format!("cd {}; for turn in 1 2; do {once}; done", text(&site.root)),
        );
        tmux.enter(&format!("clear; bash {}", text(&script)));
        tmux.sees("began 1");
        tmux.press("C-c");
        tmux.enter("echo status $?");
        tmux.sees("status 130");
    }
}

#[test]
fn a_daemon_of_the_jobs_does_not_keep_a_check_of_a_path_waiting() {
    let site = Site::new();
    let script =
        r#"new "$ROOT" blockmgr; (cd "$dir"; until_told; rm "$OUTSIDE/go") >/dev/null 2>&1 &"#;
    let report = report_of(&finish(&mut job(&site, &[text(&site.root)], script)).exits(1));
    write(site.outside.join("go"), "");
    assert_eq!(broken_rules(&report), ["no-orphans"]);
    assert!(report["notes"].to_string().contains("running"), "{report}");
    wait_for("the daemon to end", || !exists(&site.outside.join("go")));
}

#[test]
fn a_child_that_the_shell_gave_us_is_not_waited_for() {
    let mut site = Site::new();
    site.kill_after_a_minute();
    site.wrapper
        .extend(["bash", "-c", r#"exec "$@" 2> >(cat >&2)"#, "bash"].map(String::from));
    let script = r#"new "$SPARK_LOCAL_DIRS" blockmgr
        (while test -e /proc/$$; do sleep 0.02; done; surveyed "$SPARK_LOCAL_DIRS"; touch "$OUTSIDE/late") &"#;
    let report = report_of(&attend(&site, &mut job(&site, &[], script)).exits(0));
    assert_eq!(
        (
            &report["local_dirs"][0]["removed"],
            exists(&site.outside.join("late"))
        ),
        (&true.into(), true)
    );
}

#[test]
fn cancelling_what_a_finished_command_left_running_is_no_success() {
    let site = Site::new();
    let script = r#"(while test -e /proc/$$; do sleep 0.02; done; until_told) &"#;
    let running = start(&site, &mut job(&site, &[], script));
    kill_process(Pid::from_child(&running), Signal::TERM).unwrap();
    let report = report_of(&Done::from(running.wait_with_output().unwrap()).exits(143));
    assert_eq!(
        (
            &report["job"]["exit_code"],
            &report["local_dirs"][0]["removed"]
        ),
        (&0.into(), &true.into())
    );
}
