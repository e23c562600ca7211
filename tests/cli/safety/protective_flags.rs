//! What an operator types to protect data protects it, and what is printed to be pasted means what was scanned.

use crate::support::site::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[test]
fn a_value_after_a_switch_stops_the_run() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    for (words, cause) in [
        (
            ["--no-shuffle-service", "false"],
            "write --no-shuffle-service=false",
        ),
        (["--assume-visible", "No"], "write --assume-visible=false"),
        (
            ["--no-shuffle-service", "N"],
            "write --no-shuffle-service=false",
        ),
        (
            ["--no-shuffle-service", "=false"],
            "write --no-shuffle-service=false",
        ),
        (["--trim", "0"], "write --trim=false"),
        (["--delete", "false"], "--delete takes no `false`"),
        (["--also", "none"], "--also takes no `none`"),
        (["--also", "native-lib"], "write --also=native-lib"),
        (
            ["--active-apps-command=true", "--active-apps-command=true"],
            "once",
        ),
    ] {
        site.on_root(&[&["clean", "--delete"], &words[..]].concat())
            .exits(2)
            .complains(cause);
    }
    assert!(exists(&dir));
    let on_disk_1 = blockmgr(&site.home.path().join("1"), 1);
    site.delete(&["--trim", "1"]);
    assert!(!exists(&on_disk_1));
}

#[test]
fn a_name_or_an_id_as_the_table_prints_it_protects() {
    let site = Site::new();
    let by_name = blockmgr(&site.root.join(named("spark")), 1);
    let by_application = blockmgr(&site.root, 1);
    write(
        site.root.join(APP).join("0/stderr"),
        executor_log(&[&by_application], false),
    );
    let library = write(site.root.join("liblz4-java-4417212939712345678.so"), "x");
    age(&site.root, 3);
    let table = site.run(&["scan", "-v", text(&site.root)]).exits(0).out;
    let short_name = &name_of(&by_name)[..17];
    assert!(
        [short_name, "native-lib"]
            .iter()
            .all(|word| table.contains(&format!(" {word} "))),
        "{table}"
    );

    for (application, may_be_a_name) in [(APP, false), ("…0101000000-0001", true)] {
        let other = blockmgr(&site.root, 1);
        write(
            site.root.join("app-20260101000000-0002/0/stderr"),
            executor_log(&[&other], false),
        );
        let patterns =
            [short_name, application, "native-lib"].map(|pattern| format!("--exclude={pattern}"));
        let done = site
            .on_root(&[
                "clean",
                "--delete",
                "--also",
                &patterns[0],
                &patterns[1],
                &patterns[2],
            ])
            .exits(0);
        assert_eq!(done.err, "");
        assert_eq!(
            [&by_name, &by_application, &library, &other].map(|path| exists(path)),
            [true, true, true, may_be_a_name]
        );
    }
    site.delete(&["--also"]);
    assert_eq!(
        [&by_name, &by_application, &library].map(|path| exists(path)),
        [false; 3]
    );
}

#[test]
fn an_exclusion_that_the_shell_has_expanded_stops_the_run() {
    let site = Site::new();
    let dirs = [(); 2].map(|()| blockmgr(&site.root, 1));
    let [first, second] = dirs.each_ref().map(|dir| text(dir));
    site.on_root(&["clean", "--delete", "--exclude", first, second])
        .exits(2)
        .complains("put the pattern in quotes");
    assert!(dirs.iter().all(|dir| exists(dir)));
    site.run(&[
        "clean",
        "--delete",
        "--min-age=0",
        first,
        second,
        "--exclude",
        first,
    ])
    .exits(0);
    assert_eq!(dirs.each_ref().map(|dir| exists(dir)), [true, false]);
}

#[test]
fn a_second_pattern_after_one_exclude_stops_the_run() {
    let site = Site::new();
    let folders = ["1/keep", "2/keep"].map(|folder| site.root.join(folder));
    let dirs = folders.each_ref().map(|folder| blockmgr(folder, 1));
    for [first, second] in [
        folders.each_ref().map(|folder| text(folder)),
        dirs.each_ref().map(|dir| text(dir)),
        dirs.each_ref().map(|dir| &name_of(dir)[..17]),
    ] {
        site.on_root(&["clean", "--delete", "--exclude", first, second])
            .exits(2)
            .complains("--exclude takes one pattern");
    }
    assert!(dirs.iter().all(|dir| exists(dir)));
    // A failed disk that follows the pattern is no slip.
    site.on_root(&[
        "clean",
        "--delete",
        "--exclude",
        text(&folders[0]),
        "/no/such/disk",
    ])
    .exits(3);
    assert_eq!(dirs.each_ref().map(|dir| exists(dir)), [true, false]);
}

#[test]
fn a_path_protects_however_it_is_spelled() {
    let site = Site::new();
    for (folder, spelled) in [
        ("job[1]", "job[1]"),
        ("{a,b}\\c", "{a,b}\\c"),
        ("d/e", "d//./e"),
    ] {
        let [kept, dead] = [(); 2].map(|()| blockmgr(&site.root.join(folder), 1));
        for name in [name_of(&kept), &name_of(&kept)[..17]] {
            site.delete(&[&format!("--exclude={}/{spelled}/{name}", text(&site.root))]);
            assert_eq!(
                [&kept, &dead].map(|dir| exists(dir)),
                [true, false],
                "{name} in {spelled}"
            );
        }
    }
}

#[test]
fn the_suggested_command_deletes_exactly_what_the_scan_called_orphans() {
    let roots: [&[u8]; 4] = [
        b"-a b",
        b"no",
        b"$(touch RAN)'\xff\x1b",
        b"tab\t`touch RAN`",
    ];
    for root in roots.map(OsStr::from_bytes) {
        let site = Site::new();
        let home = site.home.path();
        let excluded = ["keep\tme", "-keep", "it's \u{202e}!"];
        let kept = excluded.map(|name| blockmgr(&home.join(root).join(name), 1));
        let dead = blockmgr(&home.join(root), 1);
        let mut scan = site.command(&["scan", "-q", "--min-age=0"]);
        scan.args(excluded.map(|name| format!("--exclude={name}")))
            .arg("--")
            .arg(root);
        let printed = Done::from(scan.output().unwrap()).exits(0).out;
        let command = printed.lines().nth(1).unwrap();
        let bin = Path::new(env!("CARGO_BIN_EXE_sparkdirs")).parent().unwrap();
        sh(
            &format!(r#"cd "$1" && PATH=$2:$PATH && {command}"#),
            &[home, bin],
        );
        assert!(kept.iter().all(|dir| exists(dir)), "{command}");
        assert!(!exists(&dead) && !exists(&home.join("RAN")), "{command}");
    }
}
