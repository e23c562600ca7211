//! Every output file is written in one way, which harms nothing else.

use crate::support::site::*;
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt, lchown, symlink};
use std::path::Path;

const OUTPUTS: [&str; 3] = ["--journal", "--textfile", "--junit"];

/// Runs the command that has something to write to `file`.
fn write_to(site: &Site, flag: &str, file: &Path) -> Done {
    blockmgr(&site.root, 1);
    let command: &[&str] = if flag == "--junit" {
        &["check"]
    } else {
        &["clean", "--delete"]
    };
    site.run(
        &[
            command,
            &["-q", "--min-age=0", flag, text(file), text(&site.root)],
        ]
        .concat(),
    )
}

#[test]
fn a_link_that_another_user_could_have_planted_is_never_followed() {
    if !is_root() {
        return;
    }
    let site = Site::new();
    let victim = write(site.outside.join("etc/passwd"), "precious");
    // The folder's owner and mode, and the link's owner. Its group is the job's.
    for (number, (owner, mode, planter)) in [
        (0, 0o1777, JOB_UID),
        (JOB_UID, 0o755, 0),
        (0, 0o777, 0),
        (0, 0o775, 0),
    ]
    .into_iter()
    .enumerate()
    {
        let folder = site.outside.join(number.to_string());
        fs::create_dir(&folder).unwrap();
        lchown(&folder, Some(owner), Some(JOB_UID)).unwrap();
        chmod(&folder, mode);
        for (name, target) in [("file", &*victim), ("dir", victim.parent().unwrap())] {
            symlink(target, folder.join(name)).unwrap();
            lchown(folder.join(name), Some(planter), None).unwrap();
        }
        for flag in OUTPUTS {
            for path in ["file", "dir/passwd", "dir/new"] {
                let done = write_to(&site, flag, &folder.join(path));
                assert!(
                    done.err.contains("another user could have planted"),
                    "{flag} {path}: {}",
                    done.err
                );
            }
        }
        let sink = format!(
            "*.sink.c.class=org.apache.spark.metrics.sink.CsvSink\n*.sink.c.directory={}/dir",
            text(&folder)
        );
        let conf = write(site.outside.join("metrics.properties"), sink);
        write_to(&site, "--metrics-conf", &conf)
            .exits(3)
            .complains("another user could have planted");
    }
    assert_eq!(
        sh(r#"cd "$1" && ls -A && cat *"#, &[victim.parent().unwrap()]),
        "passwd\nprecious"
    );
}

#[test]
fn neither_a_moved_folder_nor_a_last_slash_leads_to_another_file() {
    if !is_root() {
        return;
    }
    let site = Site::new();
    let victim = write(site.outside.join("victim"), "precious");
    let link = site.outside.join("theirs/roots/link");
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(&victim, &link).unwrap();
    lchown(site.outside.join("theirs"), Some(JOB_UID), None).unwrap();
    for flag in OUTPUTS {
        write_to(&site, flag, &link).complains("another user could have planted");
        write_to(&site, flag, &victim.join("")).complains("it names a folder");
    }
    assert_eq!(fs::read_to_string(victim).unwrap(), "precious");
}

#[test]
fn a_file_that_was_planted_in_a_shared_folder_is_not_written_into() {
    if !is_root() {
        return;
    }
    let site = Site::new();
    let victim = write(site.root.join("victim"), "precious");
    chmod(&site.outside, 0o1777);
    let (second_name, theirs) = (site.outside.join("a"), write(site.outside.join("b"), ""));
    fs::hard_link(&victim, &second_name).unwrap();
    lchown(&theirs, Some(JOB_UID), None).unwrap();
    write_to(&site, "--journal", &theirs)
        .exits(3)
        .complains("another user made it");
    write_to(&site, "--journal", &second_name)
        .exits(3)
        .complains("a second name");
    write_to(&site, "--textfile", &second_name).exits(0);
    assert_eq!(fs::read_to_string(&victim).unwrap(), "precious");
}

#[test]
fn the_operators_own_link_to_a_folder_is_followed() {
    let site = Site::new();
    let link = site.home.path().join("link");
    symlink(&site.outside, &link).unwrap();
    for flag in OUTPUTS {
        assert_eq!(write_to(&site, flag, &link.join(flag)).err, "");
        assert!(site.outside.join(flag).metadata().unwrap().len() > 100);
    }
}

#[test]
fn a_device_or_a_pipe_is_written_through_and_stays() {
    let site = Site::new();
    // Stand-ins, so that a regression cannot replace the machine's own.
    let [stdout, null, fifo] = ["stdout", "null", "fifo"].map(|name| site.outside.join(name));
    symlink("/proc/self/fd/1", &stdout).unwrap();
    sh(r#"mkfifo "$1""#, &[&fifo]);
    for (flag, sign) in
        OUTPUTS
            .into_iter()
            .zip(["\"proof\"", "# TYPE sparkdirs_bytes", "<testsuites"])
    {
        let done = write_to(&site, flag, &stdout);
        assert!(
            done.err.is_empty() && done.out.contains(sign),
            "{flag}: {}",
            done.err
        );
        write_to(&site, flag, &fifo).complains("a pipe that nobody reads");
    }
    assert!(stdout.is_symlink() && fifo.metadata().unwrap().file_type().is_fifo());
    if is_root() {
        let mut site = site;
        let devices = site.outside.clone();
        site.mount("-t tmpfs", Path::new("none"), &devices);
        sh(r#"mknod "$1" c 1 3"#, &[&null]);
        for flag in OUTPUTS {
            assert_eq!(write_to(&site, flag, &null).err, "");
        }
        assert!(null.metadata().unwrap().file_type().is_char_device());
    }
}

#[test]
fn a_strict_umask_hides_the_journal_and_not_the_textfile() {
    let mut site = Site::new();
    site.wrapper = ["sh", "-c", r#"umask 077 && exec "$@""#, "sh"]
        .map(Into::into)
        .into();
    let modes = OUTPUTS.map(|flag| {
        write_to(&site, flag, &site.outside.join(flag));
        site.outside.join(flag).metadata().unwrap().mode() & 0o777
    });
    assert_eq!(modes, [0o600, 0o644, 0o600]);
}

#[test]
fn a_report_that_is_mounted_by_itself_is_overwritten() {
    if is_root() {
        let mut site = Site::new();
        let [real, mounted] =
            ["real", "mounted"].map(|name| write(site.outside.join(name), "x".repeat(9000)));
        site.isolate(
            "",
            &format!("mount --bind {} {}", text(&real), text(&mounted)),
        );
        assert_eq!(write_to(&site, "--junit", &mounted).err, "");
        assert!(
            fs::read_to_string(&real)
                .unwrap()
                .ends_with("</testsuites>\n")
        );
    }
}
