//! `run` with no PATH: the fresh local directory, and what may and may not go from it.

use crate::support::jobs::*;
use crate::support::site::*;
use crate::support::standins::{SUBMIT, jvm};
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

/// It passed, and said why something stays.
#[track_caller]
fn assert_kept(done: Done, why: &str) {
    let report = report_of(&done.exits(0));
    assert!(
        report["kept"].to_string().contains(why),
        "{}",
        report["kept"]
    );
    assert_eq!(report["local_dirs"][0]["removed"], json!(false));
}

#[test]
fn the_scratch_goes_after_the_last_process_and_nothing_else_does() {
    Site::everywhere(|site| {
        let canary = write(site.outside.join("canary/file"), "x");
        let last = r#"surveyed "${1%/*}"; test -e "$1"; touch "$OUTSIDE/was-there""#;
        write(
            site.outside.join("last"),
            format!("{PRELUDE}while test -e /proc/$2; do sleep 0.02; done; {last}"),
        );
        site.hand_over();
        let script = format!(
            r#"{LEAK} stat -c %a "$SPARK_LOCAL_DIRS"; cd "$dir/0e"; ln -s "$OUTSIDE/canary" link; ln "$OUTSIDE/canary/file" hard
            chmod 500 .; cd /
            env -i OUTSIDE="$OUTSIDE" setsid sh "$OUTSIDE/last" "$dir" $$ >/dev/null 2>&1 &"#
        );
        let done = attend(site, &mut job(site, &[], &script)).exits(0);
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
        assert_kept(
            tell(&site, running),
            if how == "mounted" {
                how
            } else {
                "(sleep) uses it"
            },
        );
        assert_eq!(du_bytes(&lent), before);
    }
}

#[test]
fn it_stays_for_a_shuffle_service_an_exclusion_and_a_dry_run() {
    let registers = r#"new "$SPARK_LOCAL_DIRS" blockmgr; fill "$dir/0e/rdd_0_0" 1; sed "s|DIR|$dir|" "$OUTSIDE/line" > "$OUTSIDE/log""#;
    for (flags, script, why) in [
        ("--log=disk/outside/log", registers, "registered it"),
        ("--exclude=broadcast_*", LEAK, "--exclude matches"),
        ("--exclude=mistyped", LEAK, "matches nothing"),
        ("--keep-app=payroll", LEAK, "--keep-app"),
        ("--dry-run", LEAK, "--dry-run"),
        ("--min-age=1h", LEAK, "--min-age"),
    ] {
        let site = Site::new();
        write(site.outside.join("line"), registration(APP, "DIR".as_ref()));
        assert_kept(finish(&mut job(&site, &[flags], script)), why);
        assert_eq!(
            sh(r#"find "$1" -name '*_0' | wc -l"#, &[&site.root]).trim(),
            "1",
            "{flags}"
        );
    }
}

#[test]
fn the_jobs_own_files_stay_and_are_named_and_what_goes_is_in_the_journal() {
    let site = Site::new();
    let journal = site.outside.join("journal");
    let script = format!(
        r#"{LEAK} cd "$SPARK_LOCAL_DIRS"; new export blockmgr; fill "$dir/0e/rdd_0_0" 1; fill ./job.log 1; fill ./liblz4-java-1234567890123.so 1
        new . spark; fill "$dir/table/_SUCCESS" 1"#
    );
    let done = finish(&mut job_in_words(
        &site,
        &["-q", "--journal", text(&journal)],
        &script,
    ))
    .exits(0);
    let lent = lent_in(&site).remove(0);
    let stays = sh(r#"ls -A "$1""#, &[&lent]);
    assert_eq!(
        Vec::from_iter(stays.lines().map(|name| &name[..6])),
        ["export", "job.lo", "spark-"]
    );
    for name in stays.lines() {
        assert!(
            done.err.contains(&format!("kept {}/{name}: ", text(&lent))),
            "{}",
            done.err
        );
    }
    assert_eq!(sh(r#"find "$1" -name rdd_0_0 | wc -l"#, &[&lent]), "1\n");
    let lines = std::fs::read_to_string(journal).unwrap();
    assert!(
        lines.lines().count() == 2 && lines.contains("no-live-jvm"),
        "{lines}"
    );
}

#[test]
fn the_temporary_folder_moves_only_where_that_cannot_hurt() {
    let options = r#"echo "[$SPARK_SUBMIT_OPTS]""#;
    let site = Site::new();
    let done = finish(job(&site, &[], options).env("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=/mine"));
    assert!(done.exits(0).out.starts_with("[]\n"));
    if is_root() {
        let mut site = Site::new();
        site.mount("-t tmpfs -o noexec", "none".as_ref(), &site.root.clone());
        assert!(
            finish(&mut job(&site, &[], options))
                .exits(0)
                .out
                .starts_with("[]\n")
        );
    }
}

#[test]
fn a_submission_in_cluster_mode_gets_the_callers_own_variables() {
    let site = Site::new();
    let launcher = write(
        site.outside.join("bin/spark-class"),
        "#!/bin/bash\necho \"${SPARK_LOCAL_DIRS-unset} [$SPARK_SUBMIT_OPTS] ${BASH_ENV-unset} $MINE\"",
    );
    chmod(&launcher, 0o755);
    write(
        site.outside.join("defaults"),
        "spark.submit.deployMode  cluster\r\n",
    );
    let mine = write(site.outside.join("mine"), "MINE=read");
    for (arguments, is_cluster) in [
        ("--deploy-mode cluster", true),
        ("--deploy-mode=cluster", true),
        ("--conf spark.submit.deployMode=cluster", true),
        ("--properties-file $OUTSIDE/defaults", true),
        (
            "--properties-file $OUTSIDE/defaults --deploy-mode client",
            false,
        ),
        ("job.py cluster", false),
    ] {
        let script = format!("$OUTSIDE/bin/spark-class {SUBMIT} {arguments}");
        let out = finish(job(&site, &[], &script).env("BASH_ENV", &mine))
            .exits(0)
            .out;
        let line = out.lines().next().unwrap();
        assert_eq!(
            line == format!("unset [] {} read", text(&mine)),
            is_cluster,
            "{arguments}: {line}"
        );
        assert_eq!(
            line.matches("sparkdirs-run-").count(),
            if is_cluster { 0 } else { 3 }
        );
        assert!(line.ends_with(" read"));
    }
}

#[test]
fn the_disks_of_sparks_settings_are_used_and_a_job_may_choose_others() {
    let site = Site::new();
    let disk = site.outside.join("disk");
    let conf = write(
        site.outside.join("conf/spark-env.sh"),
        format!("export SPARK_LOCAL_DIRS={}", text(&disk)),
    );
    let script = format!(
        r#"lent=$SPARK_LOCAL_DIRS; echo "$lent"; . "$SPARK_CONF_DIR/spark-env.sh"
        {LEAK} surveyed "$lent"; surveyed "$lent""#
    );
    let done = attend(
        &site,
        job(&site, &[], &script).env("SPARK_CONF_DIR", conf.parent().unwrap()),
    )
    .exits(0);
    assert!(
        done.out.starts_with(text(&disk.join("sparkdirs-run-"))),
        "{}",
        done.out
    );
    let kept = &report_of(&done)["kept"][0];
    assert!(
        exists(kept["path"].as_str().unwrap().as_ref())
            && kept["why"].to_string().contains("own settings")
    );
}

#[test]
fn a_command_starts_as_under_env() {
    let mut site = Site::new();
    let script = write(site.outside.join("no-interpreter"), "ulimit -n");
    chmod(&script, 0o755);
    site.wrapper = ["sh", "-c", r#"ulimit -Sn 777; exec "$@""#, "sh"]
        .map(Into::into)
        .into();
    let done = finish(
        site.command(&["run", "-q", "--", text(&script)])
            .env("TMPDIR", ""),
    )
    .exits(0);
    assert_eq!((&*done.out, &*done.err), ("777\n", ""));
}

#[test]
fn a_budget_is_undecided_for_a_job_whose_blocks_were_not_in_sight() {
    let site = Site::new();
    drop(jvm(&site, &[], |command| command));
    write(
        site.outside.join("work"),
        format!(r#"{PRELUDE}surveyed "$SPARK_LOCAL_DIRS""#),
    );
    for (script, why) in [
        ("true".to_owned(), "no block directory"),
        (
            format!(
                r#"{LEAK} "$OUTSIDE/java" -s -- {SUBMIT} --deploy-mode cluster < "$OUTSIDE/work""#
            ),
            "cluster mode",
        ),
        (
            format!(r#"{LEAK} "$OUTSIDE/java" -s -- {SUBMIT} --master yarn < "$OUTSIDE/work""#),
            "another host",
        ),
    ] {
        let report =
            report_of(&attend(&site, &mut job(&site, &["--max-peak=1G"], &script)).exits(1));
        assert!(
            report["violations"].to_string().contains(why),
            "{}",
            report["violations"]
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
        let script = format!(r#"mv "$SPARK_LOCAL_DIRS" "$OUTSIDE/aside"; {swap}"#);
        assert_kept(finish(&mut job(&site, &[], &script)), "replaced");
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
        assert_kept(tell(&site, running), "/data");
        assert!(exists(&file));
    }
}

#[test]
fn it_stays_for_a_container_or_another_users_file_that_an_unprivileged_run_cannot_look_into() {
    if !is_root() {
        return;
    }
    for (script, cause) in [
        (r#"mount --bind "$1" /mnt"#, "uses it"),
        (
            r#"d=$(echo "$1"/blockmgr-*); touch "$d/roots""#,
            "would not have written",
        ),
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
        assert_kept(tell(&site, running), cause);
        assert!(sh(r#"find "$1""#, &[&lent]).contains("broadcast_0"));
    }
}

#[test]
fn it_stays_for_blocks_that_only_a_live_jvm_outside_the_job_can_have_made() {
    let site = Site::new();
    let _daemon = jvm(&site, &[SUBMIT], |command| command);
    let running = start(&site, &mut job(&site, &[], "until_told"));
    let daemons = blockmgr(&lent_in(&site)[0], 1);
    assert_kept(tell(&site, running), "may have made it");
    assert!(exists(&daemons.join("00/broadcast_0")));
}

#[test]
fn it_stays_if_a_shuffle_service_may_hold_what_the_job_wrote() {
    let site = Site::new();
    let _service = jvm(
        &site,
        &["org.apache.spark.deploy.ExternalShuffleService"],
        |command| command,
    );
    let script = r#"new "$SPARK_LOCAL_DIRS" blockmgr; fill "$dir/0e/rdd_0_0" 1"#;
    assert_kept(finish(&mut job(&site, &[], script)), "shuffle service");
}
