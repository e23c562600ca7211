//! A real terminal with a shell in it, on a tmux server of the test's own.

use crate::support::site::*;
use rustix::process::Pid;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

pub struct Tmux {
    home: PathBuf,
}

impl Tmux {
    /// Of 80 by 24. `None` if there is no tmux.
    pub fn open(site: &Site) -> Option<Self> {
        if !has("tmux") {
            return None;
        }
        let tmux = Self {
            home: site.home.path().into(),
        };
        tmux.ask(&[
            "new-session",
            "-d",
            "-x80",
            "-y24",
            "PS1='ready> ' exec bash --norc",
        ]);
        tmux.sees("ready>");
        Some(tmux)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        in_scope(&mut command)
            .args(["-u", "-f", "/dev/null", "-S", "tmux.socket"])
            .current_dir(&self.home)
            .envs([
                ("LC_ALL", "C.UTF-8"),
                ("SHELL", "/bin/sh"),
                ("HISTFILE", ""),
            ])
            .env("TMPDIR", &self.home)
            .env("S", env!("CARGO_BIN_EXE_sparkdirs"))
            .env_remove("NO_COLOR");
        command
    }

    pub fn ask(&self, args: &[&str]) -> String {
        Done::from(self.command().args(args).output().unwrap())
            .exits(0)
            .out
    }

    /// In a line, `$S` is the binary.
    pub fn enter(&self, line: &str) {
        self.ask(&["send-keys", "-l", line]);
        self.press("Enter");
    }

    /// Starts `top` on the site's root, waits for its first measurement, and sorts by size.
    pub fn top(&self, site: &Site, flags: &str) {
        self.enter(&format!(
            "$S top --config /dev/null --assume-visible --min-age 0 --interval 200ms {} {flags}",
            text(&site.root)
        ));
        self.sees("(not Spark's)");
        // Other tests write to the same disk, which by rate would put that row first.
        self.press("s");
        self.sees("by size");
    }

    /// By tmux's names for them, with spaces between.
    pub fn press(&self, keys: &str) {
        self.ask(&[&["send-keys"], &keys.split(' ').collect::<Vec<_>>()[..]].concat());
    }

    /// Answers the question that `keys` lead to, once it shows.
    pub fn confirm(&self, keys: &str) {
        self.press(keys);
        self.sees("Press y to delete");
        self.press("y");
    }

    pub fn screen(&self) -> String {
        self.ask(&["capture-pane", "-p"])
    }

    #[track_caller]
    pub fn waits_until(&self, what: &str, condition: impl Fn(&str) -> bool) -> String {
        let start = Instant::now();
        loop {
            let screen = self.screen();
            if condition(&screen) {
                return screen;
            }
            assert!(
                start.elapsed().as_secs() < 60,
                "never saw {what} in:\n{screen}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    pub fn sees(&self, words: &str) -> String {
        self.waits_until(words, |screen| screen.contains(words))
    }

    /// The process that the shell is running.
    pub fn program(&self) -> Pid {
        let shell = self.ask(&["display", "-p", "#{pane_pid}"]);
        let children = format!("/proc/{0}/task/{0}/children", shell.trim());
        let children = std::fs::read_to_string(children).unwrap();
        Pid::from_raw(children.trim().parse().unwrap()).unwrap()
    }

    /// Checks that the shell has its terminal back as it was, and the status of its last command.
    #[track_caller]
    pub fn is_back_with(&self, status: i32) {
        self.waits_until("the prompt", |screen| screen.trim_end().ends_with("ready>"));
        let modes = self.ask(&["display", "-p", "#{alternate_on} #{cursor_flag}"]);
        assert_eq!(modes.trim(), "0 1");
        self.enter("s=$?; clear; echo status $s $(stty -a | grep -Eow -- '-?(icanon|echo|opost)')");
        self.sees(&format!("status {status} opost icanon echo"));
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.command().arg("kill-server").output().ok();
    }
}
