"""A night on one node, as the real `watch` and `clean` record it, beside 60 nodes that gave no events."""

import json
import subprocess
import uuid

from conftest import BINARY, events_in, run, sparkdirs, wait_for, watching

# It passes for a driver, and fills a block directory.
JOB = """-e$dir = <STDIN>; mkdir $dir; mkdir "$dir/00"; open F, ">", "$dir/00/rdd_0_0";
print F "x" x ($ARGV[4] << 20); close F; sleep"""


def host(number):
    """Names that differ only in their middle."""
    return f"spark-worker-production-analytics-batch-{number:03}.europe-west4-b.compute.internal"


def run_and_kill(folder, events, name, mebibytes):
    """Returns the directory that it leaves, once the trial has that on record."""
    block_dir = folder / f"disk/blockmgr-{uuid.uuid4()}"
    words = ["org.apache.spark.deploy.SparkSubmit", "--name", name, "job.py", str(mebibytes)]
    with subprocess.Popen([folder / "java", JOB, *words], stdin=subprocess.PIPE) as job:
        try:
            job.stdin.write(bytes(block_dir))
            job.stdin.close()
            wait_for(lambda: any(it["app_name"] == name for it in events_in(events, "usage")))
        finally:
            job.kill()
    wait_for(lambda: any(it["path"] == str(block_dir) for it in events_in(events, "would-delete")))
    return block_dir


def record_a_night(folder):
    disk, fleet, config = folder / "disk", folder / "fleet", ["--config=/dev/null", "--assume-visible"]
    events, journal = fleet / "events.jsonl", fleet / "journal.jsonl"
    disk.mkdir()
    fleet.mkdir()
    (folder / "java").symlink_to("/usr/bin/perl")
    run("mount", "-t", "tmpfs", "-o", "size=17m", "none", disk)
    try:
        with watching(BINARY, "watch", *config, disk, "--events", events, "--min-age=0", "--every=1s"):
            revived = run_and_kill(folder, events, "report-builder", 1)
            (revived / "00/rdd_0_1").write_text("x")
            dead = run_and_kill(folder, events, "nightly-join", 15)
            wait_for(lambda: events_in(events, "came-back"))
            scan = json.loads(sparkdirs("scan", "--json", "--min-age=0", disk))
            sparkdirs("clean", "--delete", "--min-age=0", dead, "--journal", journal)
    finally:
        run("umount", disk)
    (fleet / "scan.json").write_text(json.dumps(scan))
    for number in range(1, 61):
        (fleet / f"{number}.json").write_text(json.dumps(scan | {"host": host(number)}))
    line = json.loads(journal.read_text())
    older = line | {"host": host(1), "time": "2026-01-01T00:00:00Z", "app_name": "other"}
    lines = [json.dumps(older | {"path": f"/data/{number}"}) + "\n" for number in range(1100)]
    (fleet / "other.jsonl").write_text("".join(lines))
