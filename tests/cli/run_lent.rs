//! `run` with no PATH: the fresh local directory, and what may and may not go with it.

use crate::jobs::*;
use crate::site::*;
use crate::standins::{SUBMIT, jvm};
use serde_json::json;
use std::path::PathBuf;
use std::process::Command;

const LEAK: &str = r#"new "$SPARK_LOCAL_DIRS" blockmgr; fill "$dir/0e/broadcast_0" 5000;"#;

fn lent_in(site: &Site) -> Vec<PathBuf> {
    Vec::from_iter(
        site.root
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    )
}

#[test]
fn all_of_it_goes_after_the_last_process_and_nothing_else_does() {
    Site::everywhere(|site| {
        let canary = write(site.outside.join("canary/file"), "x");
        site.hand_over();
        let script = format!(
            r#"{LEAK} cd "$SPARK_LOCAL_DIRS"; stat -c %a .; ln -s "$OUTSIDE/canary" link; ln "$OUTSIDE/canary/file" hard
            fill closed/_SUCCESS 1; chmod 500 closed; cd /
            env -i setsid sh -c "sleep 0.5; test -e $dir && touch $OUTSIDE/was-there" >/dev/null 2>&1 &"#
        );
        let done = finish(&mut job(site, &[], &script)).exits(0);
        assert_eq!(
            (
                done.out.lines().next(),
                rows(&report_of(&done)["left_behind"]).len()
            ),
            (Some("700"), 1)
        );
        assert_eq!(
            (
                lent_in(site),
                exists(&canary),
                exists(&site.outside.join("was-there"))
            ),
            (vec![], true, true)
        );
    });
}

#[test]
fn each_of_sparks_disks_gets_one_and_a_leak_fails_only_on_request() {
    let site = Site::new();
    let disks = format!("{0}/1, /dev/null/broken,{0}/2", text(&site.root));
    let mut command = job(
        &site,
        &[],
        r#"echo "$SPARK_LOCAL_DIRS"; echo "$SPARK_SUBMIT_OPTS""#,
    );
    let done = finish(
        command
            .env("SPARK_LOCAL_DIRS", disks)
            .env("SPARK_SUBMIT_OPTS", "-Dmine"),
    )
    .exits(0);
    done.complains("cannot make a local directory in /dev/null/broken");
    let report = report_of(&done);
    let dirs = Vec::from_iter(
        rows(&report["local_dirs"])
            .iter()
            .map(|dir| dir["path"].as_str().unwrap()),
    );
    assert!(dirs[1].starts_with(text(&site.root.join("2/sparkdirs-run-"))));
    assert!(done.out.starts_with(&format!(
        "{}\n\"-Djava.io.tmpdir={}\" -Dmine\n",
        dirs.join(","),
        dirs[0]
    )));
    assert!(dirs.iter().all(|dir| !exists(dir.as_ref())));

    let site = Site::new();
    finish(&mut job(&site, &["--no-orphans"], LEAK)).exits(1);
    finish(&mut job(&site, &[], &format!("{LEAK} kill -9 $$"))).exits(137);
    site.command(&["run", "--", "no-such-program"])
        .env("TMPDIR", &site.root)
        .output()
        .unwrap();
    finish(&mut job(&site, &[], r#"rm -r "$SPARK_LOCAL_DIRS""#)).exits(0);
    assert_eq!(lent_in(&site), [] as [PathBuf; 0]);
    finish(job(&site, &[], "touch ran").env("TMPDIR", "/dev/null/x"))
        .exits(2)
        .complains("SPARK_LOCAL_DIRS");
    assert!(!exists(&site.home.path().join("ran")));
}

#[test]
fn it_stays_whole_while_anything_outside_the_job_uses_it() {
    for how in ["working directory", "open", "environment", "mounted"] {
        if how == "mounted" && !is_root() {
            continue;
        }
        let mut site = Site::new();
        let running = start(&site, &mut job(&site, &[], &format!("{LEAK} until_told")));
        let lent = lent_in(&site).remove(0);
        let file = write(lent.join("notes"), "x");
        let _user = Running::idle(|command| match how {
            "working directory" => command.current_dir(&lent),
            "open" => command.stdin(std::fs::File::open(&file).unwrap()),
            "environment" => command.env("SPARK_LOCAL_DIRS", &lent),
            _ => command,
        });
        if how == "mounted" {
            site.mount("--bind", &lent, &site.outside.join("volume"));
        }
        let before = du_bytes(&lent);
        let done = tell(&site, running).exits(3);
        done.complains(how);
        assert_eq!(
            (
                du_bytes(&lent),
                &report_of(&done)["local_dirs"][0]["removed"]
            ),
            (before, &json!(false))
        );
    }
}

#[test]
fn it_stays_for_a_shuffle_service_an_exclusion_and_a_dry_run() {
    let registers = r#"new "$SPARK_LOCAL_DIRS" blockmgr; fill "$dir/0e/rdd_0_0" 1; sed "s|DIR|$dir|" "$OUTSIDE/line" > "$OUTSIDE/log""#;
    let keeps = r#"fill "$SPARK_LOCAL_DIRS/heap.hprof" 1"#;
    for (flags, script, status) in [
        ("--log=disk/outside/log", registers, 3),
        ("--exclude=*.hprof", keeps, 3),
        ("--dry-run", LEAK, 0),
    ] {
        let site = Site::new();
        write(site.outside.join("line"), registration(APP, "DIR".as_ref()));
        let done = finish(&mut job(&site, &[flags], script)).exits(status);
        assert!(
            status == 0 || done.err.contains("it was not removed"),
            "{}",
            done.err
        );
        assert_eq!(
            sh(r#"find "$1" -type f | wc -l"#, &[&site.root]).trim(),
            "1",
            "{flags}"
        );
    }
}

#[test]
fn what_takes_its_place_or_is_mounted_in_it_is_left_alone() {
    for swap in [
        r#"ln -s "$OUTSIDE/data" "$SPARK_LOCAL_DIRS""#,
        r#"mv "$OUTSIDE/data" "$SPARK_LOCAL_DIRS""#,
    ] {
        let site = Site::new();
        write(site.outside.join("data/file"), "x");
        finish(&mut job(
            &site,
            &[],
            &format!(r#"mv "$SPARK_LOCAL_DIRS" "$OUTSIDE/aside"; {swap}"#),
        ))
        .exits(3);
        assert!(exists(&lent_in(&site)[0].join("file")), "{swap}");
    }
    if is_root() {
        let mut site = Site::new();
        let file = write(site.outside.join("data/file"), "x");
        let running = start(&site, &mut job(&site, &[], "until_told"));
        site.mount(
            "--bind",
            &site.outside.join("data"),
            &lent_in(&site)[0].join("data"),
        );
        tell(&site, running).exits(3).complains("mount point");
        assert!(exists(&file));
    }
}

#[test]
fn it_stays_for_a_container_or_another_users_file_that_an_unprivileged_run_cannot_look_into() {
    if !is_root() {
        return;
    }
    for (script, cause) in [
        (r#"mount --bind "$1" /mnt"#, "has it mounted"),
        (r#"touch "$1/roots""#, "another user's"),
    ] {
        let mut site = Site::new();
        site.uid = Some(JOB_UID);
        site.hand_over();
        let running = start(&site, &mut job(&site, &[], &format!("{LEAK} until_told")));
        let lent = lent_in(&site).remove(0);
        let mut container = Command::new("unshare");
        container
            .args([
                "--mount",
                "sh",
                "-ec",
                &format!("{script}; exec sleep 600"),
                "sh",
            ])
            .arg(&lent);
        let container = Running(container.spawn().unwrap());
        wait_for("its start", || {
            std::fs::read(format!("/proc/{}/comm", container.0.id())).unwrap() == b"sleep\n"
        });
        tell(&site, running).exits(3).complains(cause);
        assert!(sh(r#"find "$1""#, &[&lent]).contains("broadcast_0"));
    }
}

#[test]
fn it_stays_for_blocks_that_only_a_live_jvm_outside_the_job_can_have_made() {
    let site = Site::new();
    let _daemon = jvm(&site, &[SUBMIT], |command| command);
    let running = start(&site, &mut job(&site, &[], "until_told"));
    let daemons = blockmgr(&lent_in(&site)[0], 1);
    tell(&site, running).exits(3).complains("may have made it");
    assert!(exists(&daemons.join("00/broadcast_0")));
}

#[test]
fn it_stays_if_a_shuffle_service_may_hold_what_the_jobs_executor_wrote() {
    for (class, status) in [
        ("org.apache.spark.executor.CoarseGrainedExecutorBackend", 3),
        (SUBMIT, 0),
    ] {
        let site = Site::new();
        let _service = jvm(
            &site,
            &["org.apache.spark.deploy.ExternalShuffleService"],
            |command| command,
        );
        write(site.outside.join("work"), "sleep 2");
        let script = format!(
            r#"new "$SPARK_LOCAL_DIRS" blockmgr; fill "$dir/0e/rdd_0_0" 1; "$OUTSIDE/java" -s {class} < "$OUTSIDE/work""#
        );
        finish(&mut job(&site, &[], &script)).exits(status);
        assert_eq!(lent_in(&site).is_empty(), status == 0);
    }
}
