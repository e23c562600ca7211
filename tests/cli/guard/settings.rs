//! The guard's flags and keys. A slip in one never allows more.

use crate::support::fillers::*;
use crate::support::site::*;
use crate::support::watcher::*;

#[test]
fn a_slip_is_refused_at_the_start() {
    let site = Site::new();
    for (flags, cause) in [
        ("--may=stop", "need --keep-free or --app-limit"),
        ("--keep-free=15", "needs a unit"),
        ("--keep-free=100%", "any job that writes"),
        ("--keep-free=15% --may=kill", "collect, cancel, stop"),
        ("--keep-free=15% --may=reclaim", "collect, cancel, stop"),
        ("--keep-free=15% --spare=", "--spare is empty"),
        ("--app-limit=500", "a size with a unit"),
        ("--app-limit=0", "a size with a unit"),
        ("--app-limit=10%", "a size with a unit"),
    ] {
        let args = Vec::from_iter(
            ["watch", text(&site.root)]
                .into_iter()
                .chain(flags.split(' ')),
        );
        site.run(&args).exits(2).complains(cause);
    }
}

#[test]
fn a_dry_run_and_a_shorter_flag_overrule_what_the_config_allows() {
    for flag in ["--dry-run", "--may=collect"] {
        let Some(mut site) = watchable("tmpfs") else {
            return;
        };
        site.config = write(
            site.home.path().join("config"),
            "version = 1\napp-limit = '2M'\nmay = 'Cancel, STOP'\n",
        );
        let watcher = Watcher::start(&site, &[flag]);
        let mut job = Filler::driver(&site, &watcher, "etl").holding(3);
        assert_eq!(watcher.step("would-stop")["result"], "not-allowed");
        assert!(job.maker.is_alive());
    }
}

#[test]
fn the_config_is_read_again_just_before_a_step() {
    const ALLOWING: &str = "version = 1\napp-limit = '2M'\nmay = ['stop']\n";
    for (edit, why) in [
        ("spare = ['etl']", "spared, as etl"),
        ("spare = ['etl", "the config cannot be read"),
    ] {
        let Some(mut site) = watchable("tmpfs") else {
            return;
        };
        site.config = write(site.home.path().join("config"), ALLOWING);
        let watcher = Watcher::start(&site, &[]);
        let job = Filler::driver(&site, &watcher, "etl");
        write(&site.config, format!("{ALLOWING}{edit}\n"));
        let mut job = job.holding(3);
        wait_for("the refusal", || {
            watcher
                .events_of("guard")
                .iter()
                .any(|line| line["detail"].as_str().unwrap().contains(why))
        });
        assert!(job.maker.is_alive());
        write(&site.config, ALLOWING);
        job.wait_for_its_end();
    }
}

#[test]
fn it_is_unhealthy_without_the_capability_that_a_step_needs() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    site.wrapper = ["timeout", "100", "setpriv", "--bounding-set=-kill"]
        .map(Into::into)
        .into();
    let watcher = Watcher::start(
        &site,
        &[FLOOR, "--may=collect,stop", "--listen=127.0.0.1:0"],
    );
    watcher.wait_for_health("the guard cannot");
    assert_says(
        &watcher.stop(),
        &["add CapabilityBoundingSet=CAP_KILL under"],
    );
}
