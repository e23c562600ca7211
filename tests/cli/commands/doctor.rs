//! `doctor` warns exactly where the real systemd-tmpfiles and Debian's real tmpreaper job delete, and its
//! advice stops them.

use crate::support::site::*;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A live block directory, and a cleaner's settings in files that only `doctor` and that cleaner see.
struct Trial {
    site: Site,
    block: PathBuf,
    _user: Running,
}

impl Trial {
    fn new(folder: &OsStr) -> Self {
        let site = Site::new();
        let dir = blockmgr_with_shuffle(&site.root.join(folder));
        std::os::unix::fs::symlink(site.root.parent().unwrap(), site.outside.join("up")).unwrap();
        Self {
            block: dir.join("0c/shuffle_0_0_0.data"),
            _user: Running::idle(|sleep| sleep.current_dir(&dir)),
            site,
        }
    }

    fn fill_in(&self, text_with_names: &str) -> String {
        let through_link = self.site.outside.join("up/root");
        text_with_names
            .replace("ROOT", text(&self.site.root))
            .replace("LINK", text(&through_link))
    }

    /// The lines that `doctor` says to add, if it warns.
    fn advice(&self) -> Option<Vec<String>> {
        let report = self.site.on_root(&["doctor"]).exits(0).json();
        let mut warnings = rows(&report["warnings"]).iter();
        let fix = rows(&warnings.find(|warning| warning["code"] == "age-rule")?["fix"]);
        Some(
            fix[1..]
                .iter()
                .map(|line| line.as_str().unwrap().into())
                .collect(),
        )
    }

    /// Runs the real cleaner where `doctor` ran. The block is put back if it goes.
    fn is_lost_to(&self, cleaner: &str) -> bool {
        write(&self.block, "x");
        age(&self.site.root, 30);
        // These cleaners look at the time of the last change too, which cannot be set back.
        std::thread::sleep(std::time::Duration::from_millis(50));
        let mut words = self.site.wrapper.iter();
        let mut command = std::process::Command::new(words.next().unwrap());
        let done = command
            .args(words)
            .args(["sh", "-c", cleaner])
            .current_dir(&self.site.outside)
            .output()
            .unwrap();
        assert!(
            done.status.success(),
            "{}",
            String::from_utf8_lossy(&done.stderr)
        );
        let is_lost = !exists(&self.block);
        write(&self.block, "x");
        is_lost
    }

    /// Hides the machine's own rules, and shows each file under the path beside it.
    fn show_only(&mut self, files: &[(&Path, &str)]) {
        let mut script = String::from(
            "for dir in /etc/cron.*/ /etc/tmpfiles.d /run/tmpfiles.d /usr/lib/tmpfiles.d /usr/local/lib/tmpfiles.d; do
               if [ -d $dir ]; then mount -t tmpfs none $dir; fi
             done",
        );
        for (file, shown_as) in files {
            script += &format!(
                "\n[ -e {shown_as} ] || touch {shown_as}\nmount --bind {} {shown_as}",
                text(file)
            );
        }
        self.site.isolate("", &script);
    }
}

const ODD_FOLDERS: [&[u8]; 4] = [
    b"bob's \"job\"",
    b"x'$(touch RAN)'`touch RAN`",
    b"[a]{b,c}*%T\\",
    b"tab\tand\nline \xff",
];

fn with_tmpfiles(folder: &OsStr, rules: &str, is_expected_to_delete: bool) {
    with_tmpfiles_that_exit(0, folder, rules, is_expected_to_delete);
}

fn with_tmpfiles_that_exit(status: u8, folder: &OsStr, rules: &str, is_expected_to_delete: bool) {
    let mut trial = Trial::new(folder);
    let file = write(
        trial.site.outside.join("test.conf"),
        trial.fill_in(rules) + "\n",
    );
    trial.show_only(&[(&file, "/etc/tmpfiles.d/test.conf")]);
    // Naming the file keeps it from every other rule, whatever else goes wrong.
    let cleaner = &format!("systemd-tmpfiles --clean /etc/tmpfiles.d/test.conf; [ $? = {status} ]");
    let advice = trial.advice();
    assert_eq!(
        [advice.is_some(), trial.is_lost_to(cleaner)],
        [is_expected_to_delete; 2],
        "{rules}"
    );
    if let Some(lines) = advice {
        // With no line to add, the advice is to change the `X`.
        let changed = fs::read_to_string(&file).unwrap().replace("\nX ", "\nx ");
        write(&file, lines.join("\n") + "\n" + &changed);
        assert_eq!(
            (trial.advice(), trial.is_lost_to(cleaner)),
            (None, false),
            "{rules}: {lines:?}"
        );
    }
}

#[test]
fn tmpfiles_rules_are_read_as_systemd_applies_them() {
    if !is_root() || !has("systemd-tmpfiles") {
        return;
    }
    for (rules, deletes) in [
        ("d ROOT - - - 1ms", true),
        ("q ROOT// 1777 root root ~1ms\r", true),
        ("e ROOT/{a,b} - - - 0", true),
        ("x ROOT - - - 1ms", true),
        ("D LINK - - - 1ms", true),
        ("d ROOT - - - 1ms\nX ROOT/a/blockmgr-*", true),
        ("d ROOT - - - 1ms\nx ROOT", true),
        (
            "d ROOT - - - 1ms\nx ROOT/a/blockmgr-*\nX ROOT/a/blockmgr-*",
            true,
        ),
        ("d ROOT - - - 1ms\nx ROOT/blockmgr-*", true),
        ("d ROOT - - - 1ms\nx ROOT/{a,b}", true),
        ("d ROOT - - - 1ms\nx! ROOT/a", true),
        ("d LINK - - - 1ms\nx ROOT/a", true),
        ("d ROOT - - - -\ne ROOT - - - 1ms", true),
        ("d ROOT - - - 1ms # old files", true),
        ("d ROOT - - - -", false),
        ("# d ROOT - - - 1ms", false),
        ("d! ROOT - - - 1ms", false),
        ("d ROOT - - - infinity", false),
        ("z ROOT - - - 1ms", false),
        ("d ROOT/* - - - 1ms", false),
        ("d ROOT - - - -\nd ROOT - - - 1ms", false),
        ("d ROOT - - - 1ms\nd ROOT/a", false),
        ("d ROOT - - - 1ms\nz ROOT/?", false),
        ("d ROOT - - - 1ms\nx \"ROOT/a/blockmgr-*/*\"", false),
    ] {
        with_tmpfiles("a".as_ref(), rules, deletes);
    }
    // It passes over a malformed line, and exits 65.
    for line in ["x ROOT/a # Spark's", "x ROOT/a keep"] {
        with_tmpfiles_that_exit(65, "a".as_ref(), &format!("d ROOT - - - 1ms\n{line}"), true);
    }
    for folder in ODD_FOLDERS {
        with_tmpfiles(OsStr::from_bytes(folder), "d ROOT - - - 1ms", true);
    }
}

fn with_tmpreaper(folder: &OsStr, settings: &str, is_expected_to_delete: bool) {
    let mut trial = Trial::new(folder);
    let stock = fs::read_to_string("/etc/cron.daily/tmpreaper").unwrap();
    let job = write(trial.site.outside.join("job"), &stock);
    // Every case names its own tree, so the job never falls back on the machine's `/tmp`.
    let usual = "RUNFROMCRON=true\nTMPREAPER_DELAY=0\nTMPREAPER_TIME=0s\nTMPREAPER_DIRS='ROOT/.'\n";
    let conf = write(
        trial.site.outside.join("conf"),
        trial.fill_in(&format!("{usual}{settings}\n")),
    );
    trial.show_only(&[
        (&job, "/etc/cron.daily/tmpreaper"),
        (&conf, "/etc/tmpreaper.conf"),
    ]);
    let cleaner = "sleep 1.1; sh /etc/cron.daily/tmpreaper";
    let advice = trial.advice();
    assert_eq!(
        [advice.is_some(), trial.is_lost_to(cleaner)],
        [is_expected_to_delete; 2],
        "{settings}"
    );
    if let Some(lines) = advice {
        write(
            &job,
            stock.replace("--ctime", &format!("--ctime {}", lines.join(" "))),
        );
        assert!(!trial.is_lost_to(cleaner), "{lines:?}");
        assert!(!exists(&trial.site.outside.join("RAN")), "{lines:?}");
        let takes_a_shell = lines.iter().any(|line| line.contains("$(printf"));
        assert!(takes_a_shell || trial.advice().is_none(), "{lines:?}");
    }
}

#[test]
fn debians_tmpreaper_job_is_read_as_it_runs() {
    if !is_root() || !has("tmpreaper") {
        return;
    }
    for (settings, deletes) in [
        ("", true),
        ("TMPREAPER_DIRS=\"/no/such/. LINK\"", true),
        ("TMPREAPER_PROTECT_EXTRA='ROOT/blockmgr-*'", true),
        ("SHOWWARNING=true", false),
        ("RUNFROMCRON=", false),
        ("TMPREAPER_DIRS=ROOT/../outside/.", false),
        ("TMPREAPER_ADDITIONALOPTIONS=--test", false),
        (
            "TMPREAPER_PROTECT_EXTRA='ROOT/b ROOT/*/{spark,blockmgr}-*'",
            false,
        ),
        ("TMPREAPER_ADDITIONALOPTIONS='--protect a'", false),
    ] {
        with_tmpreaper("a".as_ref(), settings, deletes);
    }
    for folder in ODD_FOLDERS {
        with_tmpreaper(OsStr::from_bytes(folder), "", true);
    }
}

#[test]
fn a_tmpwatch_job_is_read_across_lines_and_what_takes_a_shell_is_named() {
    if !is_root() {
        return;
    }
    let mut trial = Trial::new("it's".as_ref());
    let script = "flags=-umc\ntmpwatch \"$flags\" -x /tmp/.X11-unix \\\n\t10d ROOT >/dev/null 2>&1\ntmpwatch 1d $(cat /etc/dirs)\ncd /data && tmpwatch 1d .\nsh -c 'tmpwatch 1d /data'\n";
    let job = write(trial.site.outside.join("job"), trial.fill_in(script));
    trial.show_only(&[(&job, "/etc/cron.daily/tmpwatch")]);
    let advice = trial.advice().unwrap();
    assert_eq!(
        sh(&format!("printf '%s\\n' {}", advice[0]), &[]),
        trial.fill_in("-X\nROOT/it's/blockmgr-*\n")
    );
    let report = trial.site.on_root(&["doctor"]).out;
    for line in 4..=6 {
        let said = format!("/etc/cron.daily/tmpwatch, line {line}: only a shell can tell");
        assert!(report.contains(&said), "{report}");
    }
    write(
        &job,
        trial
            .fill_in(script)
            .replace("10d", &format!("{} 10d", advice.join(" "))),
    );
    assert_eq!(trial.advice(), None);
}
