//! Scratch that someone has copied or moved aside stays.

use crate::support::settings::{verdict_with, yarn_site};
use crate::support::site::*;
use std::time::Duration;

#[test]
fn what_someone_has_copied_or_moved_aside_stays_and_its_original_goes() {
    let site = Site::new();
    let folders = ["cp -a", "cp -r", "mv"].map(|how| (how, site.root.join("home").join(how)));
    folders
        .iter()
        .for_each(|(_, folder)| std::fs::create_dir_all(folder).unwrap());
    let originals = folders.each_ref().map(|_| {
        let blocks = blockmgr(&site.executor_dir(), 1);
        [
            blockmgr(&site.root, 1),
            blocks.ancestors().nth(2).unwrap().into(),
        ]
    });
    // Nobody keeps a directory within a second of its last write.
    std::thread::sleep(Duration::from_millis(1100));
    for ((how, folder), [blocks, root]) in folders.iter().zip(&originals) {
        sh(&format!(r#"{how} "$1" "$2" "$3""#), &[blocks, root, folder]);
    }
    let files = || sh(r#"find "$1" -type f | wc -l"#, &[&site.root.join("home")]);
    // After the first, no original is left to give a plain copy away.
    for _ in 0..2 {
        site.delete(&[]);
        assert_eq!(files(), "6\n");
    }
    assert!(originals.iter().flatten().all(|dir| !exists(dir)));
    let copy = folders[0].1.join(name_of(&originals[0][0]));
    assert_eq!(site.verdict(&copy, &[]), "unknown/copied");
    // Neither a touch nor a PATH that a wildcard has made takes that away.
    sh(r#"touch "$1"/*/*"#, &[&site.root.join("home")]);
    site.delete(&folders.each_ref().map(|(_, folder)| text(folder)));
    assert_eq!(files(), "6\n");
    sh(
        r#"setfattr -x user.sparkdirs.keep.copies "$1""#,
        &[&folders[0].1],
    );
    site.delete(&[text(&folders[0].1)]);
    assert!(!exists(&copy), "a PATH is known as a local directory");
}

#[test]
fn a_whole_tree_that_someone_has_put_aside_stays_whatever_its_layout() {
    let container = YARN_APP.replace("application", "container") + "_01_000002";
    let in_yarn = format!("usercache/etl/appcache/{YARN_APP}");
    let in_a_container = format!("{YARN_APP}/{container}/tmp");
    let in_mesos = "slaves/S0/frameworks/F/executors/0/runs/r";
    let layouts = [&in_yarn, &in_a_container, in_mesos, "job/local"];
    let ways = [
        r#"cp -a "$1"/* "$2""#,
        r#"cp -r "$1"/* "$2""#,
        r#"mv "$1"/* "$2""#,
        r#"mkdir "$2/new" && mv "$1"/* "$2/new" && touch "$2"/new/*"#,
    ];
    let site = Site::new();
    let mut trees = Vec::new();
    for layout in layouts {
        for way in ways {
            let [local, aside] =
                ["local", "home"].map(|top| site.root.join(format!("{top}/{}", trees.len())));
            std::fs::create_dir_all(&aside).unwrap();
            blockmgr(&local.join(layout), 1);
            trees.push((way, local, aside));
        }
    }
    let untouched = layouts.map(|layout| blockmgr(&site.root.join("untouched").join(layout), 1));
    std::thread::sleep(Duration::from_millis(1100));
    for (way, local, aside) in &trees {
        sh(way, &[local, aside]);
    }
    for _ in 0..2 {
        site.delete(&["--also", "--active-apps-command", "echo NO-APPLICATIONS"]);
        for (way, _, aside) in &trees {
            let files = sh(r#"find "$1" -type f | wc -l"#, &[aside]);
            assert_eq!(files, "1\n", "{way} to {}", aside.display());
        }
    }
    assert_eq!(untouched.map(|dir| exists(&dir)), [false; 4]);
}

#[test]
fn what_someone_has_put_aside_within_a_tree_stays() {
    let in_yarn = format!("usercache/etl/appcache/{YARN_APP}");
    let in_mesos = "slaves/S0/frameworks/F/executors/0/runs/r";
    let in_a_workers_root = format!("{}/{}", named("spark"), named("executor"));
    // Each is run in the folder that holds the block directory, which is $1.
    let anywhere = [
        r#"mkdir saved; cp -a "$1" saved"#,
        r#"mkdir saved; cp -r "$1" saved"#,
        r#"mkdir saved; mv "$1" saved"#,
        r#"mv "$1" "$1.keep""#,
        r#"cp -a "$PWD" "$PWD.bak""#,
        r#"mv "$PWD" "$PWD.keep""#,
    ];
    let mut cases = Vec::new();
    for layout in [&in_yarn, in_mesos, &in_a_workers_root] {
        cases.extend(anywhere.map(|way| (layout, way)));
    }
    cases.extend([
        (&*in_yarn, "cp -a ../../../etl ../../../etl.bak"),
        (&in_yarn, r#"mkdir ../saved; mv "$PWD" ../saved"#),
        (&in_yarn, r#"tar -cf evidence.tar "$1"; rm -r "$1""#),
        (in_mesos, "mv ../../../../../F ../../../../../F.keep"),
    ]);
    let site = Site::new();
    let roots = Vec::from_iter((0..cases.len()).map(|number| site.root.join(number.to_string())));
    let dirs = Vec::from_iter(cases.iter().zip(&roots).map(|((layout, _), root)| {
        let layout = layout.replace(
            &in_a_workers_root,
            &format!("{}/{}", named("spark"), named("executor")),
        );
        blockmgr(&root.join(layout), 1)
    }));
    let untouched = blockmgr(&roots[0].join(&in_yarn), 1);
    std::thread::sleep(Duration::from_millis(1100));
    for ((_, way), dir) in cases.iter().zip(&dirs) {
        sh(&format!(r#"cd "${{1%/*}}"; {way}"#), &[dir]);
    }
    let clean = [
        "clean",
        "--delete",
        "--also",
        "--min-age=0",
        "--active-apps-command",
        "echo NO-APPLICATIONS",
    ];
    let clean = Vec::from_iter(clean.into_iter().chain(roots.iter().map(|root| text(root))));
    for _ in 0..2 {
        site.run(&clean).exits(0);
    }
    for ((layout, way), root) in cases.iter().zip(&roots) {
        let aside = r#"find "$1" -type f | grep -cE 'saved|\.keep|\.bak|\.tar' || true"#;
        assert_eq!(sh(aside, &[root]), "1\n", "{way} in {layout}");
    }
    assert!(!exists(&untouched));
}

#[test]
fn a_wildcard_that_makes_a_root_of_the_folder_does_not_free_what_was_put_in_it() {
    let site = Site::new();
    let [copied, moved, dead] = [(); 3].map(|()| blockmgr(&site.root, 1));
    let jar = write(site.root.join(format!("work/{APP}/0/job.jar")), "x");
    std::thread::sleep(Duration::from_millis(20));
    let script = r#"cd "$1"; mkdir saved; cp -r "$2" saved; mv "$3" saved; cp -r work work.bak"#;
    sh(script, &[&site.root, &copied, &moved]);
    let saved = site.root.join("saved");
    for _ in 0..2 {
        site.delete(&[
            text(&saved),
            "--also",
            "--active-apps-command",
            "echo NO-APPLICATIONS",
        ]);
    }
    let aside = [
        name_of(&copied),
        name_of(&moved),
        &format!("../work.bak/{APP}/0/job.jar"),
    ]
    .map(|name| exists(&saved.join(name)));
    assert_eq!(
        (aside, exists(&dead), exists(&jar)),
        ([true; 3], false, false)
    );
}

#[test]
fn a_copy_deep_in_a_copied_tree_stays_when_it_is_the_path() {
    let site = Site::new();
    let dir = blockmgr(&site.appcache(YARN_APP), 1);
    sh(r#"cd "$1"; mkdir .saved; cp -r * .saved"#, &[&site.root]);
    let copy = site
        .root
        .join(".saved")
        .join(dir.strip_prefix(&site.root).unwrap());
    let scan = site.scan(&[]);
    let reason = row(&scan["directories"], &copy)["reasons"][0]["message"]
        .as_str()
        .unwrap();
    let delete_it = || {
        site.run(&["clean", "--delete", "--min-age=0", text(&copy)])
            .exits(0)
    };
    delete_it();
    assert!(exists(&copy));
    if has("setfattr") {
        sh(
            &format!("{} || true", reason.split_once("run: ").unwrap().1),
            &[],
        );
        delete_it();
        assert!(!exists(&copy), "{reason}");
    }
}

#[test]
fn dates_say_nothing_in_a_managers_tree_that_a_root_or_a_setting_names() {
    let site = Site::new();
    let (yarn, mesos) = (site.root.join("yarn"), site.root.join("mesos"));
    let in_yarn = blockmgr(&yarn.join("usercache/etl/appcache").join(YARN_APP), 1);
    let in_mesos = blockmgr(&mesos.join("slaves/S0/frameworks/F/executors/0/runs/r"), 1);
    age(&site.root, 1);
    for (dir, root) in [
        (&in_yarn, yarn.clone()),
        (&in_yarn, yarn.join("usercache/etl")),
        (&in_mesos, mesos.clone()),
        (&in_mesos, mesos.join("slaves")),
    ] {
        let scan = site
            .run(&["scan", "--json", "--min-age=0", text(&root)])
            .json();
        assert!(
            verdict_in(&scan, dir).starts_with("orphan"),
            "{}",
            root.display()
        );
    }
    assert_eq!(site.verdict(&in_yarn, &[]), "unknown/copied");
    let settings = yarn_site(&site, "yarn.nodemanager.local-dirs", text(&yarn));
    let verdict = verdict_with(&site, &in_yarn, ("HADOOP_CONF_DIR", &settings), &[]);
    assert!(verdict.starts_with("orphan"), "{verdict}");
}
