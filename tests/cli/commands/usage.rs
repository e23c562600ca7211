//! What every command shares: bad usage, exit status, help and the terminal.

use crate::support::site::*;

#[test]
fn bad_usage_gets_one_line_and_status_2() {
    let site = Site::new();
    let cases: [(&[&str], &str); 15] = [
        (&["run", "spark-submit", "--master", "local"], "after `--`"),
        (&["run", "--interval", "0", "--", "true"], "from 10ms"),
        (&["--min-age", "soon"], "not a duration"),
        (&["--min-age", "5M"], "ambiguous"),
        (
            &["clean", "--delete", "--dry-run", "."],
            "cannot be used with",
        ),
        (&["clean", "--until-free", "120%", "."], "0 to 100"),
        (&["clean", "--verdict", "orphan", "."], "--verdict"),
        (&["scan", "--exclude", "[", "."], "--exclude"),
        (
            &["scan", "--spark-master", "spark://host:7077", "."],
            "web interface",
        ),
        (&["scan", "--active-apps-command", " ", "."], "is empty"),
        (&["check", "--expect", "blockmgr=many"], "no count"),
        (&["scan", "--thread", "2"], "--threads"),
        (&["claen", "."], "'clean'"),
        (&[".", "--delete"], "only `clean`"),
        (
            &["clean", "--also", "native-lib", "--delete", "."],
            "--also=native-lib",
        ),
    ];
    for (args, cause) in cases {
        let done = site.run(args).exits(2);
        done.complains(cause);
        assert_eq!(done.out, "");
    }
}

#[test]
fn delete_refuses_discovered_roots_without_discover() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    // A test's binary discovers nothing of the machine's, so this folder is all that is at risk.
    let clean = |flags: &[&str]| {
        let mut command = site.command(&[&["clean", "--delete", "--min-age=0"], flags].concat());
        Done::from(
            command
                .env("SPARK_LOCAL_DIRS", &site.root)
                .output()
                .unwrap(),
        )
    };
    let doctor = site
        .command(&["doctor", "--json"])
        .env("SPARK_LOCAL_DIRS", &site.root)
        .output()
        .unwrap();
    assert_eq!(rows(&Done::from(doctor).json()["discovered"]).len(), 1);
    clean(&[]).exits(2).complains("--discover");
    assert!(exists(&dir));
    clean(&["--discover"]).exits(0);
    assert!(!exists(&dir));
}

#[test]
fn a_missing_or_unreadable_root_is_named_and_the_rest_is_done() {
    let mut site = Site::new();
    site.uid = rustix::process::geteuid().is_root().then_some(JOB_UID);
    let (dead, closed) = (blockmgr(&site.root, 1), blockmgr(&site.root, 1));
    site.hand_over();
    site.on_root(&["scan", "/no/such/root"])
        .exits(3)
        .complains("/no/such/root: No such file or directory");
    chmod(&closed.join("00"), 0);
    let done = site.on_root(&["clean", "--delete"]).exits(3);
    done.complains("Permission denied");
    assert_eq!(done.json()["errors"][0]["path"], text(&closed.join("00")));
    assert_eq!([exists(&dead), exists(&closed)], [false, true]);
}

#[test]
fn a_closed_pipe_or_a_full_output_is_one_line_and_no_success() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    for command in [
        &["scan"][..],
        &["du"],
        &["logs"],
        &["check", "--json"],
        &["metrics"],
        &["clean", "--delete"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        // A child that another test is starting may hold a copy of the reader for a moment.
        drop(reader);
        wait_for("the pipe to close", || {
            std::io::Write::write(&mut &writer, b"x").is_err()
        });
        let mut closed = site.command(&[command, &["--min-age=0", text(&site.root)]].concat());
        Done::from(closed.stdout(writer).output().unwrap())
            .exits(141)
            .complains("Broken pipe");
    }
    assert!(!exists(&dir));
    let full = std::fs::File::create("/dev/full").unwrap();
    Done::from(
        site.command(&[text(&site.root)])
            .stdout(full)
            .output()
            .unwrap(),
    )
    .exits(3)
    .complains("No space left");
}

#[test]
fn a_commands_name_beats_a_path_and_every_help_ends_with_examples() {
    let site = Site::new();
    blockmgr(&site.home.path().join("du"), 1);
    assert!(site.run(&["--json", "du"]).exits(0).json()["entries"].is_array());
    assert_eq!(
        site.run(&["--json", "./du"]).exits(0).json()["totals"]["directories"],
        1
    );
    for command in [
        "--quiet", "scan", "du", "explain", "logs", "clean", "check", "run", "report", "metrics",
        "doctor", "demo",
    ] {
        let help = site.run(&[command, "--help"]).exits(0).out;
        assert!(
            help.rsplit_once("\n\n")
                .unwrap()
                .1
                .starts_with("Examples:\n  sparkdirs"),
            "{help}"
        );
    }
}

#[test]
fn a_terminal_gets_colour_and_on_a_long_run_a_progress_bar() {
    if has("script") {
        let site = Site::new();
        blockmgr(&site.root, 12);
        let line = format!(
            "{} clean --config /dev/null --assume-visible --delete --min-age 0 --rate 15 .",
            env!("CARGO_BIN_EXE_sparkdirs")
        );
        let shown = sh(
            r#"cd "$1" && env -u NO_COLOR -u CLICOLOR TERM=xterm script -qec "$2" /dev/null"#,
            &[&site.root, line.as_ref()],
        );
        assert!(
            shown.contains("0/1 directories") && shown.contains("Freed \u{1b}[1m"),
            "{shown}"
        );
    }
}
