//! When something blocks reclaiming, even `-q` says so, and a metric shows it.

use crate::support::site::*;
use std::fs;

/// What a quiet clean prints, and the count that it leaves in its textfile.
fn quiet_clean(site: &Site, args: &[&str]) -> (Done, String) {
    let file = site.outside.join("sparkdirs.prom");
    let flags = [
        "clean",
        "-q",
        "--delete",
        "--min-age=0",
        "--textfile",
        text(&file),
        text(&site.root),
    ];
    let done = site.run(&[&flags[..], args].concat());
    let metrics = fs::read_to_string(&file).unwrap();
    let mut counts = metrics
        .lines()
        .filter_map(|line| line.strip_prefix("sparkdirs_blocked_directories "));
    assert_eq!(done.out, "");
    (done, counts.next().unwrap().into())
}

#[test]
fn a_stray_database_is_named_in_one_line_until_it_is_removed() {
    let site = Site::new();
    let dirs = [(); 2].map(|()| blockmgr_with_shuffle(&site.root));
    let stray = site.root.join("registeredExecutors.ldb");
    fs::create_dir(&stray).unwrap();
    let (done, blocked) = quiet_clean(&site, &[]);
    let line = format!("reclaiming is blocked for 2 directories: {}", text(&stray));
    done.exits(0).complains(&line);
    assert_eq!(blocked, "2");
    site.run(&["scan", "-q", text(&site.root)])
        .exits(0)
        .complains(&line);
    assert_eq!(site.delete(&[])["blockages"][0]["directories"], 2);

    fs::remove_dir(&stray).unwrap();
    let (done, blocked) = quiet_clean(&site, &[]);
    assert_eq!((&*done.exits(0).err, &*blocked), ("", "0"));
    assert!(!dirs.iter().any(|dir| exists(dir)));
}

#[test]
fn an_error_that_names_the_cause_already_is_the_one_line() {
    let site = Site::new();
    blockmgr_with_shuffle(&site.root);
    let (done, blocked) = quiet_clean(&site, &["--log=/no/such/log"]);
    done.exits(3).complains(
        "/no/such/log: No such file or directory; reclaiming is blocked for 1 directory",
    );
    assert_eq!(blocked, "1");
}
