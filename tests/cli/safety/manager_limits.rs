//! A slow or wordy manager, and ids and addresses of unusual shape.

use crate::support::server::*;
use crate::support::site::*;
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

fn resource_manager(app: impl Fn(&str) -> String + Send + Sync + 'static) -> String {
    let info = json!({"clusterInfo": {"id": 1_700_000_000_000u64, "state": "STARTED", "haState": "ACTIVE"}});
    serve(move |head| {
        if head.contains("/info") {
            reply(200, &info)
        } else {
            app(head)
        }
    })
}

fn finished() -> String {
    reply(200, json!({"state": "FINISHED"}))
}

#[test]
fn a_slow_resource_manager_is_asked_in_parallel_and_each_run_makes_progress() {
    let site = Site::new();
    let app = |number| site.appcache(&format!("application_1700000000000_{number:04}"));
    let dirs: Vec<_> = (0..200)
        .map(|number| blockmgr_with_shuffle(&app(number)))
        .collect();
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let shared = counts.clone();
    let manager = resource_manager(move |_| {
        let [in_flight, most] = &*shared;
        most.fetch_max(in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(600));
        in_flight.fetch_sub(1, SeqCst);
        finished()
    });
    let mut left = dirs.len();
    for _ in 0..2 {
        // Half of this is too short for 200 replies, even 16 at a time.
        let done = site
            .on_root(&["clean", "--delete", "--timeout=10s", "--yarn-rm", &manager])
            .exits(3);
        done.complains("the next run goes on");
        let now_left = dirs.iter().filter(|dir| exists(dir)).count();
        assert!(now_left < left, "{now_left} of {left}");
        left = now_left;
    }
    assert!((2..=16).contains(&counts[1].load(SeqCst)));
}

#[test]
fn the_addresses_query_goes_with_every_request_and_is_never_shown() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.appcache(YARN_APP));
    // It is large enough to get a command.
    fill(dir.join("00/rdd_0_0"), 2);
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    let manager = serve(move |head| {
        let path = head.split(' ').nth(1).unwrap();
        seen.lock().unwrap().push(path.to_owned());
        let info = json!({"clusterInfo": {"state": "STARTED", "haState": "ACTIVE"}});
        if path.contains("/info") {
            reply(200, info)
        } else {
            finished()
        }
    });
    let scan = site.scan(&["--yarn-rm", &format!("{manager}?user.name=yarn@REALM")]);
    assert_eq!(verdict_in(&scan, &dir), "orphan/app-ended");
    assert!(!scan.to_string().contains("REALM") && scan.to_string().contains("--yarn-rm URL"));
    let paths = [
        "info".into(),
        format!("apps/{YARN_APP}/state"),
        format!("apps/{YARN_APP}"),
    ];
    assert_eq!(
        *requests.lock().unwrap(),
        paths.map(|path| format!("/ws/v1/cluster/{path}?user.name=yarn@REALM"))
    );
}

#[test]
fn a_reply_costs_memory_near_its_own_size() {
    if !has("/usr/bin/time") {
        return;
    }
    let mut site = Site::new();
    blockmgr_with_shuffle(&site.appcache(YARN_APP));
    let peak = site.outside.join("peak");
    site.wrapper = ["/usr/bin/time", "-qf%M", "-o", text(&peak)]
        .map(Into::into)
        .into();
    let peak_bytes = || {
        let kib = std::fs::read_to_string(&peak).unwrap();
        kib.trim().parse::<usize>().unwrap() << 10
    };
    let (zeros, apps) = ("0,".repeat(10 << 20), r#"{"id":""},"#.repeat(2 << 20));
    for (flag, body) in [
        (
            "--yarn-rm",
            format!(r#"{{"clusterInfo":{{"id":[{zeros}0]}}}}"#),
        ),
        (
            "--mesos-master",
            format!(r#"{{"flags":{{"x":[{zeros}0]}}}}"#),
        ),
        (
            "--spark-master",
            format!(r#"{{"activeapps":[{{"id":"","starttime":[{zeros}0]}}]}}"#),
        ),
        (
            "--spark-master",
            format!(r#"{{"activeapps":[{apps}{{"id":""}}]}}"#),
        ),
    ] {
        site.on_root(&["scan", "--manager-timeout=60s", flag, &always(&body)])
            .exits(3);
        assert!(peak_bytes() < 5 * body.len(), "{flag}: {}", peak_bytes());
    }

    // So many applications are asked about 16 at a time, and the first 16 replies are large.
    for number in 0..128 {
        blockmgr_with_shuffle(&site.appcache(&format!("application_1700000000000_{number:04}")));
    }
    let large = reply(200, json!({"state": "FINISHED", "padding": zeros}));
    let (size, asked) = (large.len(), AtomicUsize::new(0));
    let manager = resource_manager(move |_| match asked.fetch_add(1, SeqCst) {
        ..16 => large.clone(),
        _ => finished(),
    });
    site.on_root(&["scan", "--manager-timeout=60s", "--yarn-rm", &manager])
        .exits(3)
        .complains("larger than the limit of 1 MiB");
    assert!(peak_bytes() < 5 * size, "{}", peak_bytes());
}

#[test]
fn doctor_counts_no_applications_of_a_manager_that_is_down() {
    let site = Site::new();
    blockmgr_with_shuffle(&site.appcache(YARN_APP));
    let failing = resource_manager(|_| reply(500, "{}"));
    for (flag, address) in [
        ("--spark-master", "http://127.0.0.1:1"),
        ("--yarn-rm", &failing),
    ] {
        let report = site.on_root(&["doctor", flag, address]).exits(3).json();
        let probe = rows(&report["evidence"])
            .iter()
            .find(|probe| probe["source"] == "cluster manager")
            .unwrap();
        let message = probe["message"].as_str().unwrap();
        assert!(
            probe["ok"] == false && message.ends_with("no answer") && !message.contains('0'),
            "{message}"
        );
    }
}

#[test]
fn a_custom_id_ends_by_absence_only_in_a_workers_directory() {
    let site = Site::new();
    let dirs = [site.executor_dir(), site.executor_dir(), site.root.clone()]
        .map(|base| blockmgr_with_shuffle(&base));
    let lines: String = ["nightly-etl", "sales", "from-a-pod"]
        .into_iter()
        .zip(&dirs)
        .map(|(app, dir)| registration(app, dir))
        .collect();
    write(site.root.join("worker.log"), lines);
    let state = json!({"status": "ALIVE", "workers": [{"host": "127.0.0.1", "state": "ALIVE"}], "activeapps": [{"id": "sales"}]});
    let work = site.outside.join("work");
    for app in ["nightly-etl", "sales", "from-a-pod"] {
        std::fs::create_dir_all(work.join(app)).unwrap();
    }
    let args = [crate::support::watcher::WORKER, "--work-dir", text(&work)];
    let _worker = crate::support::standins::jvm(&site, &args, |command| command);
    let scan = site.scan(&["--spark-master", &always(state)]);
    assert_eq!(
        dirs.map(|dir| verdict_in(&scan, &dir)),
        ["orphan/app-ended", "served/registered", "served/registered"]
    );
}

#[test]
fn a_custom_id_that_a_logs_encoding_has_garbled_does_not_end_by_absence() {
    // "café" as a log in Latin-1, in ASCII and in UTF-8 has it.
    for spelling in [&b"caf\xe9"[..], b"caf?", "café".as_bytes()] {
        let site = Site::new();
        let dir = blockmgr_with_shuffle(&site.executor_dir());
        let line = registration("THE-ID", &dir);
        let (before, after) = line.split_once("THE-ID").unwrap();
        let line = [before.as_bytes(), spelling, after.as_bytes()].concat();
        write(site.root.join("worker.log"), line);
        let state = json!({"status": "ALIVE", "workers": [{"host": "127.0.0.1", "state": "ALIVE"}], "activeapps": [{"id": "café"}]});
        for source in [
            ["--spark-master", &always(state)],
            ["--active-apps-command", "echo café"],
        ] {
            let verdict = site.verdict(&dir, &source);
            assert_eq!(verdict, "served/registered", "{spelling:?} {source:?}");
        }
    }
}

#[test]
fn a_removal_ends_no_id_that_a_log_may_share_between_two_applications() {
    // An ASCII log has both "café" and "cafè" as "caf?".
    for (id, expected) in [("caf?", "served/registered"), ("café", "orphan/app-ended")] {
        let site = Site::new();
        let dir = blockmgr_with_shuffle(&site.executor_dir());
        let removed = format!("INFO R: Application {id} removed, cleanupLocalDirs = true\n");
        let log = write(
            site.outside.join("w.log"),
            registration(id, &dir) + &removed,
        );
        assert_eq!(site.verdict(&dir, &["--log", text(&log)]), expected);
    }
}

#[test]
fn a_command_ends_no_id_that_its_output_may_have_escaped() {
    for (id, printed, expected) in [
        ("café", r"caf\u00e9", "served/registered"),
        ("r&d", "r&amp;d", "served/registered"),
        ("etl/2026", r"etl\/2026", "served/registered"),
        ("etl_v1.2-a", "etl_v1.3-a", "orphan/app-ended"),
        ("etl_v1.2-a", "another", "served/registered"),
    ] {
        let site = Site::new();
        let dir = blockmgr_with_shuffle(&site.executor_dir());
        write(site.root.join("worker.log"), registration(id, &dir));
        let command = format!("printf %s '{printed}'");
        let verdict = site.verdict(&dir, &["--active-apps-command", &command]);
        assert_eq!(verdict, expected, "{id}");
    }
}
