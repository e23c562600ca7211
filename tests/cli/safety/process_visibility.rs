//! Could we have seen its users?

use crate::support::site::*;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

fn verdict_unassisted(site: &Site, dir: &Path) -> String {
    site.verdict(dir, &["--assume-visible=false"])
}

#[test]
fn a_pid_namespace_is_blind_and_the_hosts_processes_show_through_a_mount_namespace() {
    if is_root() {
        let mut site = Site::on_filesystem("tmpfs");
        let (live, dead) = (blockmgr(&site.root, 1), blockmgr(&site.root, 1));
        sh(&format!(r#"chown -R {OTHER_UID} "$1""#), &[&site.root]);
        let _user = Running::idle(|sleep| sleep.current_dir(&live));
        site.wrapper = ["unshare", "--pid", "--fork", "--mount-proc"]
            .map(Into::into)
            .into();
        assert_eq!(
            [&live, &dead].map(|dir| verdict_unassisted(&site, dir)),
            ["unknown/pid-namespace"; 2]
        );
        assert_eq!(
            site.delete(&["--assume-visible=false"])["totals"]["done"],
            0
        );

        // As a DaemonSet with `hostPID` sees it: the disk under another path.
        let script = format!(r#"mount --bind {} /mnt && exec "$@""#, text(&site.root));
        site.wrapper = ["unshare", "--mount", "sh", "-c", &script, "sh"]
            .map(Into::into)
            .into();
        site.run(&[
            "clean",
            "--delete",
            "--min-age=0",
            "--assume-visible=false",
            "/mnt",
        ])
        .exits(0);
        assert_eq!([exists(&live), exists(&dead)], [true, false]);
    }
}

#[test]
fn hidden_or_unreadable_processes_make_it_unknown() {
    if is_root() {
        let mut site = Site::new();
        let dir = blockmgr(&site.root, 1);
        let owner = OTHER_UID + 1;
        sh(&format!(r#"chown -R {owner} "$1""#), &[&dir]);
        site.uid = Some(JOB_UID);
        assert_eq!(verdict_unassisted(&site, &dir), "orphan/no-creator");
        let unreadable =
            Running::idle(|sleep| std::os::unix::process::CommandExt::uid(sleep, owner));
        assert_eq!(verdict_unassisted(&site, &dir), "unknown/owner-unreadable");
        drop(unreadable);

        site.uid = None;
        let hide = |mount: &str| {
            [
                "unshare",
                "--mount",
                "sh",
                "-c",
                &format!(r#"mount {mount} none /proc && exec "$@""#),
                "sh",
            ]
            .map(String::from)
        };
        site.wrapper = hide("-t tmpfs").into();
        assert_eq!(
            site.verdict(&dir, &[]),
            "unknown/proc-unreadable",
            "even with --assume-visible"
        );
        let binary = site.home.path().join("sparkdirs");
        let mut hidden = Command::new("unshare");
        in_scope(&mut hidden)
            .args(&hide("-t proc -o hidepid=2")[1..])
            .args([
                "setpriv",
                "--reuid=61234",
                "--regid=61234",
                "--clear-groups",
            ])
            .arg(binary);
        let scan = Done::from(
            hidden
                .args(["--config=/dev/null", "--json", text(&site.root)])
                .output()
                .unwrap(),
        )
        .exits(0)
        .json();
        assert_eq!(verdict_in(&scan, &dir), "unknown/processes-hidden");
    }
}

/// Starts what becomes a guest's file server, and says of each directory whether it is then doubted.
fn are_shared_with_a_guest(site: &Site, server: &mut Command, dirs: [&Path; 2]) -> [bool; 2] {
    let server = Running(in_scope(server).stdin(Stdio::piped()).spawn().unwrap());
    wait_for("its start", || {
        std::fs::read(format!("/proc/{}/cmdline", server.0.id()))
            .unwrap()
            .starts_with(b"virtiofsd")
    });
    let scan = site.scan(&["--assume-visible=false"]);
    dirs.map(|dir| {
        rows(&row(&scan["directories"], dir)["reasons"])
            .iter()
            .any(|reason| reason["code"] == "guest-shared")
    })
}

#[test]
fn a_directory_that_is_shared_with_a_guest_is_unknown() {
    let site = Site::new();
    let share = site.root.join("shared");
    let (shared, other) = (blockmgr(&share, 1), blockmgr(&site.root, 1));
    let mut server = Command::new("sh");
    server
        .arg0("virtiofsd")
        .args(["-c", "read line", "--shared-dir", text(&share)]);
    assert_eq!(
        are_shared_with_a_guest(&site, &mut server, [&shared, &other]),
        [true, false]
    );
}

#[test]
fn what_is_bound_into_a_guests_share_in_another_namespace_is_shared_too() {
    if is_root() {
        let site = Site::new();
        let volume = site.root.join("volume");
        let (shared, other) = (blockmgr(&volume, 1), blockmgr(&site.root, 1));
        let (volume, share) = (text(&volume), text(&site.outside));
        let script = format!(
            "mount --bind {volume} {share} && exec -a virtiofsd bash -c 'read line' --shared-dir={share}"
        );
        let mut server = Command::new("unshare");
        server.args(["--mount", "bash", "-c", &script]);
        assert_eq!(
            are_shared_with_a_guest(&site, &mut server, [&shared, &other]),
            [true, false]
        );
    }
}

#[test]
fn doctor_names_the_flag_for_the_unknowns_and_warns_of_an_age_rule() {
    if is_root() {
        let mut site = Site::new();
        let (live, unknown) = (
            blockmgr(&site.root, 1),
            blockmgr_with_shuffle(&site.appcache(YARN_APP)),
        );
        let _user = Running::idle(|sleep| sleep.current_dir(&live));
        let rules = write(
            site.outside.join("tmpfiles.d/age.conf"),
            format!("d {} 1777 root root 10d\n", text(&site.root)),
        );
        let script = format!(r#"mount --bind {} /run && exec "$@""#, text(&site.outside));
        site.wrapper = ["unshare", "--mount", "sh", "-c", &script, "sh"]
            .map(Into::into)
            .into();
        let ours = |report: &serde_json::Value| {
            rows(&report["warnings"])
                .iter()
                .find(|warning| warning["path"] == "/run/tmpfiles.d/age.conf")
                .cloned()
        };

        let report = site.on_root(&["doctor"]).exits(0).json();
        assert_eq!(report["unknowns"][0]["bytes"], du_bytes(&unknown));
        assert!(
            report["unknowns"][0]["remedy"]
                .as_str()
                .unwrap()
                .contains("--yarn-rm")
        );
        let fix: Vec<_> = rows(&ours(&report).unwrap()["fix"])[1..]
            .iter()
            .map(|line| format!("{}\n", line.as_str().unwrap()))
            .collect();
        write(rules.with_file_name("spark.conf"), fix.concat());
        assert_eq!(ours(&site.on_root(&["doctor"]).exits(0).json()), None);
    }
}
