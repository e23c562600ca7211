"""What `watch` remembers of real Spark: peaks, a disk that filled, and a trial."""

import subprocess
import time

from node import LEAVE_WHEN_IDLE, MASTER, SPARK_3, SPARK_4, kill, wait_for
from small_disk import MIB, SCRATCH, node_on_a_small_disk
from test_shuffle_service import block_dirs, wait_until_the_worker_has_tidied
from test_yarn import Yarn
from watcher import Watcher


def du(*paths):
    lines = subprocess.run(["du", "-scB1", *paths], capture_output=True, text=True, check=True).stdout.splitlines()
    return int(lines[-1].split()[0])


def hold_for_ten_seconds(app, mib):
    """Returns what the node and the largest executor held meanwhile."""
    app.do(f"hold {mib}")
    end = time.monotonic() + 10
    jvms = [app.driver, *app.executors]
    truth = du(*[path for jvm in jvms for path in jvm.dirs]), max(du(*jvm.dirs) for jvm in jvms)
    time.sleep(end - time.monotonic())
    app.do("stop")
    return truth


def usage_after(node, watcher, runs):
    wait_for(lambda: sum(line["ended"] for line in watcher.lines("usage")) >= runs, "the runs to leave")
    (usage,) = node.sparkdirs("report", watcher.events)["usage"]
    return usage


def assert_within_a_tenth(usage, truth):
    errors = [usage[field] / true - 1 for field, true in zip(["peak_bytes", "executor_peak_bytes"], truth, strict=True)]
    print(f"peaks of {truth[0] / MIB:.0f} and {truth[1] / MIB:.0f} MiB: off by {errors[0]:+.2%} and {errors[1]:+.2%}")
    assert max(map(abs, errors)) < 0.1, (usage, truth)


def test_peaks_of_ten_seconds_on_standalone_are_within_a_tenth_for_the_node_and_for_one_executor():
    with node_on_a_small_disk(SPARK_4) as node:
        node.master()
        node.worker()
        watcher, two_executors = Watcher(node), {"spark.cores.max": "2", "spark.executor.cores": "1"}
        truths = []
        for number, mib in enumerate([60, 120]):
            app = node.submit(f"run-{number}", MASTER, two_executors | {"spark.app.name": "nightly"})
            wait_for(lambda app=app: len(app.executors) == 2, "both executors")
            truths.append(hold_for_ten_seconds(app, mib))
        usage = usage_after(node, watcher, 2)
        assert (usage["app_name"], usage["runs"], usage["peak_app_id"]) == ("nightly", 2, app.id)
        assert_within_a_tenth(usage, truths[1])
        assert truths[1][1] < 0.85 * truths[1][0] and usage["peak_contents"]["cached"] > 0.9 * usage["peak_bytes"]
        assert abs(usage["recent_runs"][0]["peak_bytes"] / truths[0][0] - 1) < 0.1


def test_a_peak_of_ten_seconds_on_yarn_is_within_a_tenth(node_3):
    node, yarn = node_3, Yarn(node_3)
    watcher = Watcher(node)
    app = yarn.submit("nightly", "cluster", {})
    truth = hold_for_ten_seconds(app, 80)
    usage = usage_after(node, watcher, 1)
    assert (usage["app_name"], usage["runs"], usage["peak_app_id"]) == ("nightly", 1, app.id)
    assert_within_a_tenth(usage, truth)


def test_a_job_that_failed_on_a_full_disk_is_explained_once_it_has_gone():
    with node_on_a_small_disk(SPARK_3) as node:
        watcher = Watcher(node)
        server, victim = (node.submit(name, "local[1]") for name in ["sql-server", "victim"])
        server.do("hold 450")
        assert "No space left" in victim.do("flood shuffles 40")
        victim.do("stop")
        wait_for(lambda: any(line["ended"] for line in watcher.lines("usage")), "the victim to leave")
        wait_for(lambda: any(line["ended"] for line in watcher.lines("shortage")), "room")
        told = node.sparkdirs("explain", "--events", watcher.events, "victim", SCRATCH)["paragraph"]
        print(told)
        assert "It ended at about" in told and "/mnt was full: sql-server" in told and " held 45" in told
        assert node.sparkdirs("report", watcher.events)["shortages"]["full"] == 1


def test_a_trial_notices_a_shuffle_that_is_served_after_a_wrong_command_condemned_it(node_4):
    node = node_4
    node.master()
    node.worker(service=True)
    app = node.submit("idle", conf=LEAVE_WHEN_IDLE)
    app.do("shuffle")
    app.wait_for_no_executors()
    wait_until_the_worker_has_tidied(app)
    needed = {str(path) for path in block_dirs(app)}
    # As a command does that asks another cluster's Master.
    watcher = Watcher(node, "--min-age=0", "--every=2s", "--active-apps-command", "echo NO-APPLICATIONS")
    wait_for(lambda: needed <= {line["path"] for line in watcher.lines("would-delete")}, "the plan", 30)
    assert node.sparkdirs("report", watcher.events)["trial"]["came_back"] == 0
    app.assert_rereads(1)
    wait_for(lambda: needed & {line["path"] for line in watcher.lines("came-back")}, "a sign of life", 30)
    print(watcher.lines("came-back"))
    assert node.sparkdirs("report", watcher.events)["trial"]["came_back"] > 0
    kill(app.process)
