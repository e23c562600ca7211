//! A removal never crosses a mount.

use crate::support::site::*;
use std::path::Path;

#[test]
fn a_mount_inside_an_orphan_is_left_alone_even_a_bind_of_the_same_device() {
    if !is_root() {
        return;
    }
    Site::everywhere_and_on_old_kernels(|site| {
        let dir = blockmgr(&site.root, 8);
        let (canary, outside) = (
            write(site.outside.join("sub/canary"), "x"),
            site.outside.clone(),
        );
        site.mount("--bind", &outside, &dir.join("00/bound"));
        site.mount("-t tmpfs", Path::new("none"), &dir.join("01/other device"));
        let on_tmpfs = write(dir.join("01/other device/canary"), "x");
        site.hand_over();

        let done = site.on_root(&["clean", "--delete"]).exits(3);
        done.complains("it is a mount point");
        assert!(done.err.ends_with(", and 1 more)\n"), "{}", done.err);
        assert_eq!(done.json()["actions"][0]["files"], 8);
        assert_eq!(
            [&canary, &on_tmpfs, &dir.join("02")].map(|path| exists(path)),
            [true, true, false]
        );
    });
}

#[test]
fn a_mount_with_a_scratch_name_and_scratch_beyond_a_mount_are_kept() {
    if !is_root() {
        return;
    }
    Site::everywhere_and_on_old_kernels(|site| {
        let volume = site.root.join(named("spark"));
        let (canary, outside) = (
            write(site.outside.join("canary"), "x"),
            site.outside.clone(),
        );
        site.mount("--bind", &outside, &volume);
        let beyond = blockmgr(&volume, 1);
        site.hand_over();

        assert_eq!(site.verdict(&beyond, &[]), "unknown/other-mount");
        site.delete(&[]);
        assert!(exists(&beyond));
        site.run(&["clean", "--delete", "--min-age=0", text(&volume)])
            .exits(0);
        assert_eq!([exists(&beyond), exists(&canary)], [false, true]);
    });
}

#[test]
fn birth_times_are_really_off_in_the_old_kernel_runs() {
    if has("strace") {
        let mut site = Site::new();
        blockmgr(&site.root, 1);
        site.inject("statx,openat2", "error=ENOSYS");
        assert!(site.scan(&[])["directories"][0]["born"].is_null());
    }
}

#[test]
fn a_dead_mount_does_not_stop_the_other_disks() {
    if is_root() {
        let mut site = Site::new();
        let (dir, dead) = (blockmgr(&site.root, 1), site.outside.join("dead"));
        let _silent_server = site.mount_dead(&dead);
        site.kill_after_a_minute();
        let exclude = format!("--exclude={}/kept", text(&dead));
        let clean = ["clean", "--delete", "--timeout=12s", "--also", text(&dead)];
        let refused = site.on_root(&[&clean[..], &[&exclude]].concat()).exits(2);
        refused.complains("kept cannot be followed");
        assert!(exists(&dir));
        // The disk that hangs may have the only record of a registration.
        let shuffle = blockmgr_with_shuffle(&site.root);
        let done = site.on_root(&clean).exits(3);
        assert!(done.err.contains("dead: timed out"), "{}", done.err);
        assert!(!exists(&dir) && exists(&shuffle));
    }
}
