//! `--listen`, with good clients and bad ones.

use crate::support::client::*;
use crate::support::site::*;
use crate::support::standins::jvm;
use crate::support::watcher::{Watcher, watchable};
use std::fs::File;
use std::io::Read;
use std::net::{TcpListener, TcpStream};

fn start_cleaning(site: &Site, args: &[&str]) -> (Running, String) {
    let said = site.outside.join("said");
    let mut command =
        site.command(&[&["clean", text(&site.root), "--every", "100ms"], args].concat());
    command.stdout(File::create(site.outside.join("plans")).unwrap());
    let process = Running(
        command
            .stderr(File::create(&said).unwrap())
            .spawn()
            .unwrap(),
    );
    let address = || address_in(&std::fs::read_to_string(&said).unwrap());
    wait_for("its address", || address().is_some());
    (process, address().unwrap())
}

#[test]
fn it_serves_two_pages_and_nothing_else_whatever_other_clients_do() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 3);
    let (cleaner, address) = start_cleaning(&site, &["--min-age", "0", "--listen", "127.0.0.1:0"]);
    let orphans = format!(r#"verdict="orphan"}} {}"#, du_bytes(&dir));
    wait_for("the figures", || {
        get(&address, "/metrics?x=1").contains(&orphans)
    });

    let silent = Vec::from_iter((0..100).map(|_| TcpStream::connect(&address).unwrap()));
    assert!(get(&address, "/healthz").ends_with("\r\n\r\nok\n"));
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", cleaner.0.id())).unwrap();
    let links = descriptors.flat_map(|entry| std::fs::read_link(entry?.path()));
    assert!(
        links
            .filter(|link| text(link).starts_with("socket:"))
            .count()
            <= 18
    );
    let endless = format!("GET /metrics HTTP/1.1\r\nX: {}", "x".repeat(9000));
    let requests = [
        ("HEAD /metrics HTTP/1.0\r\n\r\n", "200"),
        ("GET /../etc/passwd HTTP/1.1\r\n\r\n", "404"),
        ("DELETE /metrics HTTP/1.1\r\n\r\n", "405"),
        ("\u{16}\u{3}\u{1}", "400"),
        (&endless, "400"),
    ];
    for (request, status) in requests {
        let reply = ask(&address, request);
        assert!(reply.starts_with(&format!("HTTP/1.1 {status} ")), "{reply}");
        assert!(!reply.contains("sparkdirs_"), "{reply}");
    }
    // Even the newest of those that never speak is shown out.
    assert_eq!(silent.last().unwrap().read(&mut [0]).unwrap(), 0);
    assert!(exists(&dir));
}

#[test]
fn it_is_unhealthy_while_its_turns_are_refused() {
    let site = Site::new();
    let (_cleaner, address) =
        start_cleaning(&site, &["--no-shuffle-service", "--listen", "localhost:0"]);
    wait_for("a turn", || {
        get(&address, "/metrics").contains("sparkdirs_scan_timestamp")
    });
    let service = jvm(
        &site,
        &["org.apache.spark.deploy.ExternalShuffleService"],
        |command| command,
    );
    wait_for("a refusal", || {
        get(&address, "/healthz").starts_with("HTTP/1.1 503 ")
    });
    drop(service);
    wait_for("its recovery", || {
        get(&address, "/healthz").starts_with("HTTP/1.1 200 ")
    });
}

#[test]
fn an_address_that_cannot_be_used_ends_the_run_before_it_deletes() {
    let site = Site::new();
    let (dir, taken) = (
        blockmgr(&site.root, 1),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let taken = taken.local_addr().unwrap().to_string();
    let slips: [(&[&str], &str); 4] = [
        (&["--every", "1s", "--listen", &taken], "Address"),
        (
            &["--every", "1s", "--listen", "9847"],
            "an IP address and a port",
        ),
        (
            &["--every", "1s", "--listen", "node:9847"],
            "an IP address and a port",
        ),
        (&["--listen", "127.0.0.1:0"], "--listen needs --every"),
    ];
    for (args, cause) in slips {
        site.on_root(&[&["clean", "--delete"], args].concat())
            .exits(2)
            .complains(cause);
    }
    assert!(exists(&dir));
}

#[test]
fn watch_serves_its_own_figures_and_a_scans_and_deletes_nothing() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(
        &site,
        &[
            "--listen",
            "127.0.0.1:0",
            "--every",
            "100ms",
            "--min-age",
            "0",
        ],
    );
    let (address, dir) = (address_in(&watcher.err()).unwrap(), blockmgr(&site.root, 3));
    let orphans = format!(r#"verdict="orphan"}} {}"#, du_bytes(&dir));
    wait_for("the figures", || {
        let figures = get(&address, "/metrics");
        figures.contains(&orphans) && figures.contains("\nsparkdirs_watch_overflows 0\n")
    });
    watcher.stop();
    assert!(exists(&dir));
}
