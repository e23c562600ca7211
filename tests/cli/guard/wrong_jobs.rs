//! A job chooses its own arguments, and a pid is used again. Neither gets another process harmed.

use crate::support::fillers::*;
use crate::support::server::{reply, serve};
use crate::support::site::*;
use crate::support::standins::SUBMIT;
use crate::support::watcher::*;
use std::os::unix::process::CommandExt;
use std::sync::{Arc, Mutex};

/// A server that agrees to everything, and the requests that it has had.
fn obliging_server() -> (String, Arc<Mutex<Vec<String>>>) {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let address = serve(move |head| {
        seen.lock()
            .unwrap()
            .push(head.lines().next().unwrap_or_default().to_owned());
        reply(200, "{}")
    });
    (address, requests)
}

#[test]
fn a_runaway_that_claims_anothers_id_name_and_driver_falls_alone() {
    for (id, flag, uid) in [
        (APP, "--spark-master", 0),
        (YARN_APP, "--yarn-rm", OTHER_UID),
    ] {
        let Some(site) = watchable("tmpfs") else {
            return;
        };
        chmod(&site.root, 0o1777);
        let (server, requests) = obliging_server();
        let driver = format!(
            "spark://CoarseGrainedScheduler@{}",
            server.trim_start_matches("http://")
        );
        let claims = [
            EXECUTOR,
            "--app-id",
            id,
            "--driver-url",
            &driver,
            "-Dspark.app.name=payroll",
        ];
        let watcher = Watcher::start(&site, &[FLOOR, "--may=collect,cancel,stop", flag, &server]);
        let mut victim = Filler::of(
            Maker::jvm(&site, &claims, |java| java),
            &watcher,
            &site.root,
        )
        .holding(12);
        let impostor = Maker::jvm(&site, &claims, |java| java.uid(uid).gid(uid));
        let mut impostor = Filler::of(impostor, &watcher, &site.root).running_away();
        impostor.wait_for_its_end();
        let stop = watcher.step("stop");
        assert!(victim.maker.is_alive());
        assert_eq!(watcher.blamed(), [impostor.maker.pid()]);
        // The turns of the trial ask the manager what runs.
        let mut requests = requests.lock().unwrap().clone();
        requests.retain(|line| !line.starts_with("GET /json/") && !line.starts_with("GET /ws/"));
        assert_eq!(requests, [""; 0]);
        assert_says(stop["detail"].as_str().unwrap(), &["sent SIGTERM"]);
        // Another account's claim is not even recorded, or `explain` would tell the victim that it was stopped.
        assert_eq!(stop["app_id"].is_null(), uid != 0);
    }
}

#[test]
fn a_process_that_only_looks_like_a_jvm_gets_no_sigquit() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &[FLOOR, "--may=collect"]);
    let mut job = Filler::driver(&site, &watcher, "look-alike")
        .holding(12)
        .running_away();
    let collect = watcher.step("collect");
    assert_eq!(collect["result"], "failed");
    assert_says(collect["detail"].as_str().unwrap(), &["is no HotSpot JVM"]);
    watcher.step("would-stop");
    assert!(job.maker.is_alive());
}

#[test]
fn a_process_that_has_got_a_culprits_pid_is_not_signalled() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    // In a PID namespace of its own, the next pid can be chosen. The culprit answers SIGTERM by ending, and its pid
    // goes to an heir while `watch` is paused, before SIGKILL is due.
    let script = format!(
        r#""$@" --events events 2>said & watch=$!
        until grep -q watching said; do sleep 0.05; done
        {java} -e'$SIG{{TERM}} = sub {{ kill "STOP", $ARGV[2]; exit }}; $dir = $ARGV[1]; mkdir $dir; mkdir "$dir/00"; for (;;) {{ {WRITE} }}' {SUBMIT} {dir} $watch &
        culprit=$!; wait $culprit; sleep 0.1
        echo $((culprit - 1)) > /proc/sys/kernel/ns_last_pid
        {java} -e 'sleep 100' {SUBMIT} & heir=$!
        test $heir = $culprit; kill -CONT $watch
        until grep -q "guard stopped" said; do sleep 0.05; done
        grep '^State:.S' /proc/$heir/status; cat said; exit"#,
        java = text(&java(&site)),
        dir = text(&site.root.join(named("blockmgr"))),
    );
    site.isolate("--pid --fork --kill-child --mount-proc", &script);
    let done = site
        .run(&["watch", text(&site.root), "--app-limit=2M", "--may=stop"])
        .exits(0);
    assert!(
        done.out.contains("sent SIGTERM") && !done.out.contains("SIGKILL"),
        "{}",
        done.out
    );
}

#[test]
fn without_a_stamp_only_the_jvm_that_writes_is_blamed() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let (mut reader, mut writer) = (
        Maker::driver(&site, "reader"),
        Maker::driver(&site, "writer"),
    );
    let dir = writer.make(&site.root, "blockmgr");
    let spill = dir.join(named("temp_local").replacen('-', "_", 1));
    writer.run(&format!("open SPILL, '>', '{}' or die", text(&spill)));
    reader.run(&format!("open SPILL, '<', '{}' or die", text(&spill)));
    let watcher = Watcher::start(&site, &["--keep-free=80%", "--may=stop", "--delete"]);
    writer.begin(r#"for (;;) { syswrite SPILL, "x" x 65536; select undef, undef, undef, 0.05 }"#);
    watcher.step("stop");
    assert!(!writer.is_alive() && reader.is_alive());
    assert_eq!(watcher.blamed(), [writer.pid()]);
    assert!(
        exists(&spill),
        "what is open stays, though its writer was stopped"
    );
}
