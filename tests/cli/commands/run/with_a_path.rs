//! `run` with a PATH: the peak, the rules, and whose scratch counts.

use crate::support::jobs::*;
use crate::support::progress::wait_for_evidence;
use crate::support::site::*;
use crate::support::standins::{SUBMIT, jvm};
use serde_json::json;
use std::fs;

const MIB: u64 = 1 << 20;
/// One map output, with its files where their names hash to.
const SHUFFLE: &str = r#"
new "$ROOT" blockmgr
fill "$dir/0c/shuffle_0_0_0.data.tmp" 2097152
mkdir "$dir/30"; printf '\0\0\0\0\0\0\0\0\0\0\0\0\0\040\0\0' > "$dir/30/shuffle_0_0_0.index"
mv "$dir/0c/shuffle_0_0_0.data.tmp" "$dir/0c/shuffle_0_0_0.data"
"#;

#[test]
fn a_job_that_cleans_up_is_still_held_to_its_peak() {
    let site = Site::new();
    let script = format!(r#"{SHUFFLE} du -sB1 "$dir" | cut -f1; surveyed; rm -r "$dir"; surveyed"#);
    let root = text(&site.root);
    let passed = attend(
        &site,
        &mut job(
            &site,
            &[root, "--max-peak=3M", "--max-size=0", "--expect=blockmgr=1"],
            &script,
        ),
    )
    .exits(0);
    let (report, by_du) = (
        report_of(&passed),
        passed.out.lines().next().unwrap().parse::<u64>().unwrap(),
    );
    let peak = &report["peak"];
    assert_eq!((&peak["bytes"], &peak["files"]), (&json!(by_du), &json!(2)));
    assert_eq!(
        peak["by_kind"]["shuffle-data"],
        json!({"files": 1, "bytes": 2 * MIB})
    );
    assert_eq!(
        (&peak["shuffles"][0]["id"], &peak["shuffles"][0]["files"]),
        (&json!(0), &json!(2))
    );
    assert!(peak["seconds"].as_f64() < report["job"]["seconds"].as_f64());
    let sizes = Vec::from_iter(
        rows(&report["timeline"])
            .iter()
            .map(|point| point["bytes"].as_u64().unwrap()),
    );
    assert_eq!((sizes.iter().max(), sizes.last()), (Some(&by_du), Some(&0)));
    assert!(report["sampling"]["longest_gap_seconds"].as_f64().unwrap() >= 0.02);
    assert_eq!(
        (&report["totals"]["blocks"], &report["left_behind"]),
        (&json!(2), &json!([]))
    );

    let rules = write(
        site.outside.join("rules.toml"),
        "version = 1\nmax-peak = '1M'\n[user.'*']\nmax-files = 1",
    );
    let limits = [
        root,
        "--rules",
        text(&rules),
        "--expect=blockmgr=0",
        "--forbid=shuffle-data",
        "--layout=yarn",
        "--logged",
    ];
    let report = report_of(&attend(&site, &mut job(&site, &limits, &script)).exits(1));
    assert_eq!(
        broken_rules(&report),
        [
            "max-files",
            "expect",
            "forbid",
            "layout",
            "logged",
            "max-peak"
        ]
    );
    let report = report_of(
        &attend(
            &site,
            &mut job(&site, &[root, "--max-size=1M", "--max-files=1"], &script),
        )
        .exits(1),
    );
    assert_eq!(broken_rules(&report), ["max-size", "max-files"]);
    let checked = site.on_root(&["check", "--rules", text(&rules)]).exits(0);
    assert!(checked.out.contains("max-peak is not checked"));
}

#[test]
fn damage_is_found_while_it_exists_and_a_slow_removal_is_none() {
    let site = Site::new();
    // It takes a few blocks to show how many disks there are, and so that a half is missing.
    let blocks = format!(
        r#"{SHUFFLE} fill "$dir/0e/broadcast_0" 1; fill "$dir/0d/broadcast_1" 1
        whole="$dir/0f/shuffle_0_1_0.index"; fill "$whole" 16"#
    );
    let damage = format!(r#"{blocks}; rm "$dir"/30/*.index; inspected "$whole"; rm -r "$dir""#);
    let report = report_of(&attend(&site, &mut job(&site, &[text(&site.root)], &damage)).exits(1));
    assert_eq!(broken_rules(&report), ["shuffle-index"]);

    // This `rm` waits for an answer, as one waits for a disk to free a large file.
    let removal = format!(
        r#"{blocks}; (echo y; while test -e "$dir"/30/*.index; do sleep 0.02; done; inspected "$whole"; yes) |
        rm -ri "$dir"/30/*.index "$dir" 2>/dev/null"#
    );
    attend(&site, &mut job(&site, &[text(&site.root)], &removal)).exits(0);
}

#[test]
fn leaks_are_checked_however_the_job_ends_and_its_failure_wins() {
    for (end, status, code, signal) in [
        ("", 1, json!(0), json!(null)),
        ("exit 7", 7, json!(7), json!(null)),
        ("kill -9 $$", 137, json!(null), json!(9)),
    ] {
        let site = Site::new();
        let junit = site.outside.join("junit.xml");
        let args = [text(&site.root), "--junit", text(&junit)];
        let report =
            report_of(&finish(&mut job(&site, &args, &format!("{SHUFFLE}{end}"))).exits(status));
        assert_eq!(
            (&report["job"]["exit_code"], &report["job"]["signal"]),
            (&code, &signal)
        );
        assert_eq!(broken_rules(&report), ["no-orphans"]);
        let left = std::path::Path::new(report["left_behind"][0]["path"].as_str().unwrap());
        assert_eq!(report["left_behind"][0]["bytes"], du_bytes(left));
        let junit = fs::read_to_string(junit).unwrap();
        let junit = roxmltree::Document::parse(&junit).unwrap();
        let failures = junit
            .descendants()
            .filter(|node| node.has_tag_name("failure"));
        let types = Vec::from_iter(failures.filter_map(|node| node.attribute("type")));
        assert!(types.contains(&"no-orphans"));
        assert_eq!(types.contains(&"job"), status != 1);
    }
    let site = Site::new();
    for (program, status) in [("no-such-program", 127), ("/dev/null", 126)] {
        assert!(
            site.run(&["run", text(&site.root), "--", program])
                .exits(status)
                .err
                .contains("cannot run")
        );
    }
}

#[test]
fn on_a_shared_runner_only_the_jobs_own_scratch_counts() {
    let site = Site::new();
    blockmgr(&site.root, 300);
    let script = r#"new "$ROOT" blockmgr; exec 3< "$dir"; until_told"#;
    let running = start(
        &site,
        &mut job(&site, &[text(&site.root), "--max-peak=1M"], script),
    );
    // The neighbour fills its directory before it is seen to hold it, and is then killed.
    let neighbours = blockmgr(&site.root, 300);
    wait_for_evidence(&site.root, || {});
    let neighbour = Running::idle(|command| command.current_dir(&neighbours));
    wait_for_evidence(&site.root, || {});
    drop(neighbour);
    let report = report_of(&tell(&site, running).exits(1));
    assert_eq!(
        (broken_rules(&report), &report["peak"]["files"]),
        (vec!["no-orphans"], &json!(0))
    );
    assert_ne!(report["left_behind"][0]["path"], text(&neighbours));
    assert!(
        row(&report["notes"], &neighbours)["message"]
            .as_str()
            .unwrap()
            .contains("not counted")
    );
}

#[test]
fn what_may_be_either_jobs_is_named_and_never_passes_a_budget_silently() {
    let site = Site::new();
    let _neighbour = jvm(&site, &[SUBMIT], |command| command);
    let script = format!(r#"exec "$OUTSIDE/java" -c '. "$OUTSIDE/work"' {SUBMIT}"#);
    let dir = site.root.join(named("blockmgr"));
    write(
        site.outside.join("work"),
        r#"touch "$OUTSIDE/waiting"; while ! test -e "$OUTSIDE/go"; do sleep 0.02; done"#,
    );
    let running = start(
        &site,
        &mut job(&site, &[text(&site.root), "--max-peak=1M"], &script),
    );
    write(dir.join("00/rdd_0_0"), vec![1; 2 << 20]);
    wait_for_evidence(&site.root, || {});
    let report = report_of(&tell(&site, running).exits(1));
    assert_eq!(broken_rules(&report), ["max-peak"]);
    assert!(
        report["violations"][0]["message"]
            .as_str()
            .unwrap()
            .starts_with("cannot be decided")
    );
    assert!(
        row(&report["notes"], &dir)["message"]
            .as_str()
            .unwrap()
            .contains("neighbour")
    );
}

#[test]
fn scratch_outside_the_path_is_caught_with_no_log() {
    let site = Site::new();
    let old = blockmgr(&site.outside.join("by-a-variable"), 1);
    let by_a_variable = r#"export SPARK_LOCAL_DIRS="$OUTSIDE/by-a-variable"; surveyed; new "$SPARK_LOCAL_DIRS" blockmgr"#;
    let in_code = r#"new "$OUTSIDE/in-code" blockmgr; exec 3< "$dir""#;
    // Births come from a coarse clock, and `old` must be born a tick before the job.
    std::thread::sleep(std::time::Duration::from_millis(100));
    // One survey learns of the folder, and the next lists it.
    let held = r#"echo "$dir"; surveyed; surveyed; rm -r "$dir""#;
    for strays in [by_a_variable, in_code] {
        let script = format!("{strays}; {held}");
        let done = attend(&site, &mut job(&site, &[text(&site.root)], &script)).exits(1);
        let report = report_of(&done);
        assert_eq!(broken_rules(&report), ["under"]);
        assert_eq!(
            report["violations"][0]["path"],
            done.out.lines().next().unwrap()
        );
    }
    let script = format!("{in_code}; {held}");
    attend(
        &site,
        &mut job(
            &site,
            &[
                text(&site.root),
                "--under",
                text(&site.outside),
                "--expect=blockmgr=1",
            ],
            &script,
        ),
    )
    .exits(0);
    assert!(exists(&old));
}

#[test]
fn finding_nothing_is_said_and_a_path_that_never_exists_is_an_error() {
    let site = Site::new();
    let (root, page) = (text(&site.root), site.outside.join("page.md"));
    let checked = site
        .run(&["check", root, "--max-size=10M", "--summary", text(&page)])
        .exits(0);
    assert!(checked.out.contains("Nothing to check") && checked.out.contains("sparkdirs run"));
    assert!(
        fs::read_to_string(page)
            .unwrap()
            .contains("### sparkdirs check: nothing to check")
    );
    assert!(
        finish(&mut job_in_words(&site, &[root], ""))
            .exits(0)
            .err
            .contains("not seen to make any")
    );
    finish(&mut job(&site, &[root, "--expect=blockmgr=1.."], "")).exits(1);
    finish(&mut job(&site, &["mistyped"], ""))
        .exits(3)
        .complains("mistyped: No such file");
    finish(&mut job(&site, &["made-later"], "mkdir made-later")).exits(0);
}

#[test]
fn the_summary_is_added_to_the_page_and_keeps_names_as_text() {
    let site = Site::new();
    let page = write(site.outside.join("page.md"), "An earlier command's line");
    let script = r#"new "$ROOT/$(printf '<b>|`x`\n# @all')" blockmgr; fill "$dir/0e/broadcast_0" 5000; : secret"#;
    let done = finish(&mut job_in_words(
        &site,
        &[text(&site.root), "--summary", text(&page)],
        script,
    ))
    .exits(1);
    assert!(
        done.out.is_empty()
            && done.err.contains("peaked at")
            && done.err.contains("spike shorter than")
    );
    let page = fs::read_to_string(page).unwrap();
    assert!(
        page.starts_with("An earlier command's line\n### sparkdirs run: failed\n"),
        "{page}"
    );
    assert!(
        page.contains(r"/<b>\x7c\x60x\x60\n# @all/blockmgr-") && page.contains("| broadcast |"),
        "{page}"
    );
    assert!(!page.contains("secret"));
}
