//! A job user's sparse or oversized file is not read whole.

use crate::support::site::*;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;

fn with_a_hole(path: &Path, size: u64) -> File {
    let file = File::create(write(path, "")).unwrap();
    file.set_len(size).unwrap();
    file
}

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    member.write_all(bytes.as_ref()).unwrap();
    member.finish().unwrap()
}

#[test]
fn a_logs_holes_are_skipped_and_what_follows_them_counts() {
    let site = Site::new();
    let [registered, other] = [(); 2].map(|()| blockmgr_with_shuffle(&site.root));
    let log = site.root.join("spark-worker.log");
    let lines = executor_log(&[&registered], true);
    with_a_hole(&log, 2 << 40)
        .write_all_at(format!("\n{lines}").as_bytes(), 1 << 40)
        .unwrap();
    let scan = site.scan(&["--timeout=60s"]);
    assert_eq!(
        [&registered, &other].map(|dir| verdict_in(&scan, dir)),
        ["served/registered", "orphan/no-creator"]
    );
    for args in [["logs", text(&log)], ["explain", text(&registered)]] {
        let done = site.run(&[&args[..], &["--timeout=60s"]].concat()).exits(0);
        assert!(done.out.contains("spark-worker.log:2"), "{}", done.out);
    }
}

#[test]
fn a_log_that_unpacks_past_the_limit_is_a_gap() {
    // A service's log is known by its name, or else by its first lines.
    let of_another = registration(APP, &Path::new("/elsewhere").join(named("blockmgr")));
    for (name, top) in [("worker.log.gz", ""), ("daemon.log.gz", &of_another)] {
        let site = Site::new();
        let dir = blockmgr_with_shuffle(&site.root);
        let members = [gzipped(top), gzipped(vec![0; 4 << 20]).repeat(257)];
        write(site.root.join(name), members.concat());
        site.on_root(&["clean", "--delete"])
            .exits(0)
            .complains("more than the limit of 1 GiB");
        assert!(exists(&dir));
    }
}

#[test]
fn one_users_many_logs_do_not_use_up_the_run_and_the_top_of_each_counts() {
    if !is_root() {
        return;
    }
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.root);
    let zeros = gzipped(vec![0; 4 << 20]).repeat(250);
    let served: Vec<_> = (0..200)
        .map(|_| blockmgr_with_shuffle(&site.root))
        .collect();
    // Each is within the limit, and together they unpack to 200 GiB.
    for (number, served) in served.iter().enumerate() {
        let log = [&gzipped(registration(APP, served))[..], &zeros].concat();
        let path = write(site.root.join(format!("worker.log.{number}.gz")), log);
        std::os::unix::fs::chown(path, Some(OTHER_UID), None).unwrap();
    }
    site.on_root(&["clean", "--delete", "--timeout=10s"])
        .exits(0);
    assert!(!exists(&dir));
    assert!(served.iter().all(|dir| exists(dir)));
}

#[test]
fn a_sparse_database_or_index_is_refused() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.root);
    with_a_hole(
        &site.root.join("registeredExecutors.ldb/CURRENT"),
        250 << 20,
    );
    site.on_root(&["clean", "--delete"])
        .exits(0)
        .complains("CURRENT: a sparse file is not read");
    with_a_hole(&dir.join("30/shuffle_0_0_0.index"), 250 << 20);
    site.on_root(&["check"])
        .exits(3)
        .complains("index: a sparse file is not read");
}
