//! The figures of `metrics`, and where they are sent.

use crate::support::site::*;
use std::fs;
use std::io::Read;
use std::net::{TcpListener, UdpSocket};

fn value(metrics: &str, series: &str) -> Option<u64> {
    metrics
        .lines()
        .find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

#[test]
fn figures_are_by_root_verdict_and_kind_and_the_last_clean_is_remembered() {
    let site = Site::new();
    let dir = blockmgr(&site.appcache(YARN_APP), 3);
    age(&dir, 2);
    let (root, bytes, file) = (
        text(&site.root),
        du_bytes(&dir),
        site.outside.join("sparkdirs.prom"),
    );
    let orphans = format!(r#"{{kind="blockmgr",root="{root}",verdict="orphan"}}"#);
    let before = site.run(&["metrics", root]).exits(0).out;
    assert_eq!(
        ["bytes", "files", "directories"]
            .map(|name| value(&before, &format!("sparkdirs_{name}{orphans}"))),
        [bytes, 3, 1].map(Some)
    );
    assert_eq!(
        value(
            &before,
            &format!(r#"sparkdirs_oldest_orphan_age_seconds{{root="{root}"}}"#)
        )
        .unwrap()
        .div_ceil(3600 * 23),
        3
    );
    assert!(!before.contains(YARN_APP) && !before.contains("last_clean"));

    site.delete(&["--textfile", text(&file)]);
    assert_eq!(
        site.run(&["metrics", root, "--textfile", text(&file)])
            .exits(0)
            .out,
        ""
    );
    let after = fs::read_to_string(&file).unwrap();
    let series = [
        &format!("sparkdirs_bytes{orphans}"),
        "sparkdirs_last_clean_success",
        "sparkdirs_last_clean_freed_bytes",
    ];
    assert_eq!(
        series.map(|series| value(&after, series)),
        [0, 1, bytes].map(Some)
    );
    site.on_root(&[
        "clean",
        "--delete",
        "/no/such/root",
        "--textfile",
        text(&file),
    ])
    .exits(3);
    assert_eq!(
        value(
            &fs::read_to_string(&file).unwrap(),
            "sparkdirs_last_clean_success"
        ),
        Some(0)
    );
    assert_eq!(
        site.outside.read_dir().unwrap().count(),
        1,
        "no temporary file is left"
    );
}

#[test]
fn sparks_sinks_get_the_same_figures() {
    let site = Site::new();
    let bytes = du_bytes(&blockmgr(&site.root, 3));
    let (graphite, statsd) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    statsd
        .set_read_timeout(Some(std::time::Duration::from_secs(30)))
        .unwrap();
    let (graphite_port, statsd_port) = (
        graphite.local_addr().unwrap().port(),
        statsd.local_addr().unwrap().port(),
    );
    let (sink, csv) = ("org.apache.spark.metrics.sink", text(&site.outside));
    let conf = write(
        site.home.path().join("metrics.properties"),
        format!(
            "\u{feff}*.sink.g.class={sink}.GraphiteSink\r\n*.sink.g.host=127.0.0.1\r\n*.sink.g.port=1\r\n*.sink.g.prefix=spark\r\n\
             sparkdirs.sink.g.port = {graphite_port} \r\nworker.sink.g.prefix=wrong\r\n\
             sparkdirs.sink.s.class: {sink}.StatsdSink\nsparkdirs.sink.s.port {statsd_port}\nsparkdirs.sink.s.regex=\\\\.bytes.*orphan\n\
             *.sink.csv.class={sink}.CsvSink\n*.sink.csv.directory={csv}\n*.sink.out.class={sink}.\\\n  ConsoleSink\n\
             *.sink.jmx.class={sink}.JmxSink\ndriver.sink.x.class={sink}.GraphiteSink\n"
        ),
    );
    let send = || {
        site.run(&[
            "metrics",
            "--min-age=0",
            "--metrics-conf",
            text(&conf),
            text(&site.root),
        ])
    };
    let done = send().exits(0);
    done.complains("sink jmx is skipped");

    let mut datagram = [0; 1000];
    let length = statsd.recv(&mut datagram).unwrap();
    let name = str::from_utf8(&datagram[..length])
        .unwrap()
        .strip_suffix(&format!(":{bytes}|g"))
        .unwrap();
    assert!(
        name.starts_with("sparkdirs.") && name.ends_with("_disk_root.orphan.blockmgr"),
        "{name}"
    );
    let mut lines = String::new();
    graphite
        .accept()
        .unwrap()
        .0
        .read_to_string(&mut lines)
        .unwrap();
    assert!(
        lines.contains(&format!("spark.{name} {bytes} 1")),
        "{lines}"
    );
    assert!(
        done.out
            .contains(&format!("{name}\n             value = {bytes}\n"))
    );

    drop(graphite);
    wait_for("the port to close", || {
        std::net::TcpStream::connect(("127.0.0.1", graphite_port)).is_err()
    });
    assert!(send().exits(3).err.contains("sink g: Connection refused"));
    let rows = fs::read_to_string(site.outside.join(format!("{name}.csv"))).unwrap();
    assert_eq!(
        rows.lines()
            .map(|row| row.split(',').nth(1).unwrap())
            .collect::<Vec<_>>(),
        ["value", &bytes.to_string(), &bytes.to_string()]
    );
}

#[test]
fn orphans_that_until_free_leaves_on_a_roomy_disk_are_marked_as_such() {
    let site = Site::new();
    blockmgr(&site.root, 1);
    let (root, file) = (text(&site.root), site.outside.join("sparkdirs.prom"));
    let series = format!(r#"sparkdirs_until_free_met{{root="{root}"}}"#);
    let after = |args: &[&str]| {
        site.on_root(&[args, &["--textfile", text(&file)]].concat());
        value(&fs::read_to_string(&file).unwrap(), &series)
    };
    assert_eq!(after(&["clean", "--delete", "--until-free=1K"]), Some(1));
    assert_eq!(after(&["metrics"]), Some(1));
    assert_eq!(after(&["clean", "--delete", "--until-free=100%"]), Some(0));
    assert_eq!(after(&["clean", "--delete"]), None);
}

#[test]
fn a_clean_that_runs_out_of_time_still_reports_and_gives_no_sizes() {
    let site = Site::new();
    let (dir, file) = (
        blockmgr(&site.root, 200),
        site.outside.join("sparkdirs.prom"),
    );
    site.on_root(&[
        "clean",
        "--delete",
        "--rate=2",
        "--timeout=2s",
        "--textfile",
        text(&file),
    ])
    .exits(3);
    let metrics = fs::read_to_string(&file).unwrap();
    assert_eq!(value(&metrics, "sparkdirs_last_clean_success"), Some(0));
    assert!(
        exists(&dir) && !metrics.contains("sparkdirs_bytes"),
        "{metrics}"
    );
}
