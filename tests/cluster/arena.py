"""A manager on a small disk, two innocent jobs at work on it, and runaways to let loose beside them."""

import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from kubernetes import KUBELET_DIR, Kubernetes
from node import MASTER, MASTER_WEB, alive, get_json, kill, wait_for
from pods import Pods, make_image
from small_disk import CHECKER, DISK, MIB, ON_THE_DISK, node_on_a_small_disk, percent_used
from watcher import Watcher
from yarn import ASK_RM, RM, Yarn

MANAGERS, KINDS = ("standalone", "yarn", "kubernetes"), ("spills", "shuffles", "cache")
FLOOR_PERCENT = 35
# How full the disk is before a runaway starts, and what share of it a runaway writes in a second.
RESTING_PERCENT, PERCENT_A_SECOND = 50, 2.5
# YARN looks every two minutes unless told otherwise, which is longer than these disks last.
YARN_CHECKS = {f"{CHECKER}.interval-ms": 2000, "yarn.nodemanager.health-checker.interval-ms": 2000}
# With so small a young generation a query's objects grow old, as they do in a server that has run for days.
OLD_SERVER = "-Xms512m -Xmn8m -XX:MaxTenuringThreshold=0 -XX:MetaspaceSize=256m"


@dataclass
class Run:
    """What came of one runaway, or of one server's queries."""

    peak_percent: float
    innocents_failed: int
    has_node_failed: bool
    # From crossing the floor to the warning's line in the events, if there was one.
    seconds_to_warn: float | None


class Innocent:
    """Holds a cached dataset, and runs a small query after another."""

    def __init__(self, arena, name, held_mib):
        self.app, self.checks_due, self.failures, self.is_over = arena.submit(name), 0, [], threading.Event()
        self.expected = self.app.do(f"hold {held_mib}").split()[0]
        self.thread = threading.Thread(target=self.work, daemon=True)
        self.thread.start()

    def work(self):
        while not self.is_over.wait(0.1 if self.checks_due else 2):
            is_a_check = self.checks_due > 0
            try:
                answers = [self.app.do("query 4 100")]
                if is_a_check:
                    answers += [self.app.do("read").split()[0], self.app.do("collect-garbage")]
            except AssertionError as error:
                self.failures.append(str(error)[-300:])
                return
            if answers not in (["32"], ["32", self.expected, ""]):
                self.failures.append(answers)
            self.checks_due -= is_a_check

    def has_failed(self):
        """Waits for one more query, and for a reading of all that it has cached. A job that hangs has failed too."""
        self.checks_due = 1
        with suppress(AssertionError):
            wait_for(lambda: self.failures or not self.checks_due, "an innocent job's answer", 60)
        return bool(self.failures or self.checks_due)

    def is_at_work(self):
        return self.thread.is_alive() and not self.checks_due


class Arena:
    def __init__(self, node, manager, pods):
        self.node, self.manager, self.pods, self.submitted = node, manager, pods, 0
        self.innocents, self.watcher, self.evicted = [], None, set()
        self.mib = shutil.disk_usage(DISK).total / MIB
        self.rate = round(self.mib * PERCENT_A_SECOND / 100)
        if manager == "yarn":
            self.yarn = Yarn(node, ON_THE_DISK | YARN_CHECKS)
        elif manager == "standalone":
            node.master()
            node.worker()

    def guard(self, may="collect,cancel,stop"):
        address = {"standalone": ("--spark-master", MASTER_WEB), "yarn": ASK_RM}.get(self.manager, ())
        self.watcher = Watcher(self.node, "--delete", f"--keep-free={FLOOR_PERCENT}%", f"--may={may}", *address)

    def submit(self, name, conf=None, java_options=""):
        self.submitted += 1
        conf = {"spark.app.name": name, "spark.shuffle.spill.numElementsForceSpillThreshold": 40} | (conf or {})
        conf["spark.driver.extraJavaOptions"] = f"{self.node.java_options} {java_options}"
        folder = f"{name}-{self.submitted}"
        if self.manager == "yarn":
            app = self.yarn.submit(folder, "client", conf)
        elif self.manager == "kubernetes":
            app = self.pods.submit(folder, self.pods.on_host_paths() | conf | {"spark.local.dir": self.node.tmp})
        else:
            app = self.node.submit(folder, MASTER, conf)
        app.wait_until_started()
        return app

    def start_innocents(self):
        """The larger holds more than a runaway does at the floor. Files that are not Spark's make up the rest."""
        (DISK / "other-data").unlink(missing_ok=True)
        self.innocents = [Innocent(self, "dashboards", round(self.mib / 4)), Innocent(self, "hourly-etl", 10)]
        missing = round((RESTING_PERCENT - percent_used()) / 100 * self.mib)
        subprocess.run(["fallocate", "-l", f"{missing}m", DISK / "other-data"], check=True)

    def end_innocents(self):
        for innocent in self.innocents:
            innocent.is_over.set()
            self.remove(innocent.app)
        self.innocents = []

    def end(self, app):
        kill(app.process)
        kill(*[jvm.process for jvm in app.executors])

    def remove(self, app):
        """Ends it, and removes its blocks by hand, since there may be no `watch`."""
        self.end(app)
        for path in [path for jvm in app.executors for path in jvm.block_dirs]:
            shutil.rmtree(path, ignore_errors=True)

    def has_node_failed(self):
        if self.manager == "yarn":
            nodes = get_json(f"{RM}/ws/v1/cluster/nodes").get("nodes", {}).get("node", [])
            return any(node["state"] != "RUNNING" for node in nodes)
        if self.manager == "kubernetes":
            evicted = self.pods.evicted()
            is_new, self.evicted = evicted > self.evicted, evicted
            return is_new
        return False

    def observe(self, app, is_over, seconds=240):
        """Follows the disk until `is_over`, which is told for how long the disk has been full."""
        start, peak, has_failed, next_check = time.monotonic(), 0, False, 0
        crossed = warned = filled = None
        warnings = len(self.watcher.lines("low-space")) if self.watcher else 0
        while not is_over(time.monotonic() - filled if filled else 0):
            now, usage = time.monotonic(), shutil.disk_usage(DISK)
            assert now < start + seconds, self.watcher and self.watcher.log.read_text()
            used = 100 * usage.used / (usage.used + usage.free)
            peak = max(peak, used)
            # A map output is there twice for a moment, so a crossing may be taken back.
            crossed = (crossed or now) if used > 100 - FLOOR_PERCENT or warned else None
            filled = filled or (now if used > 99 else None)
            is_timing = crossed and self.watcher and not warned
            if is_timing and self.watcher.events.read_text().count('"low-space"') > warnings:
                warned = now
            if self.manager == "yarn" and crossed and not is_timing and now > next_check:
                has_failed, next_check = has_failed or self.has_node_failed(), now + 1
            time.sleep(0.01)
        has_failed = has_failed or self.has_node_failed()
        # What an innocent job has suffered by now counts, and not what it would if the runaway were left to it.
        if filled:
            self.remove(app)
        failed = sum(innocent.has_failed() for innocent in self.innocents)
        return Run(peak, failed, has_failed or self.has_node_failed(), warned and warned - crossed)

    def run_away(self, app, kind):
        """Lets `app` flood the disk until its job ends, or the disk has been full for 10 s."""
        app.do("query 1 100")
        app.send(f"flood {kind} {self.rate}")
        return self.observe(app, lambda full_for: app.is_idle() or not alive(app.process) or full_for > 10)

    def serve(self, queries=8):
        """Runs queries that shuffle more than the disk has free. Returns how many failed and how many tasks ran again."""
        app, answers = self.submit("sql-server", java_options=OLD_SERVER), []
        app.do("shuffle")
        mib = round(self.mib / 12)

        def ask():
            with suppress(AssertionError):
                answers.extend(app.do(f"query {mib} {self.rate}") for _ in range(queries))

        asker = threading.Thread(target=ask, daemon=True)
        asker.start()
        run = self.observe(app, lambda full_for: not asker.is_alive() or full_for > 10)
        failed = queries - answers.count(str(mib * 8))
        run_again = None if failed or not alive(app.process) else int(app.do("read").split()[2])
        self.end(app)
        return run, failed, run_again

    def harsh_steps(self):
        """The name of the job, and the step, of each cancellation or stop that was begun."""
        return [(line["app_name"], line["action"]) for line in self.watcher.lines("guard-begun")]


@contextmanager
def arena_on(manager, version, cluster=None):
    """On Kubernetes the scratch is a hostPath on kubelet's own disk."""
    with ExitStack() as stack:
        pods = None
        if manager == "kubernetes":
            if not cluster:
                cluster = stack.enter_context(Kubernetes())
                make_image(cluster)
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=KUBELET_DIR))
            subprocess.run(["chmod", "755", folder], check=True)
            node = stack.enter_context(node_on_a_small_disk(version, ("--bind", folder)))
            pods = stack.enter_context(Pods(cluster, node))
        else:
            node = stack.enter_context(node_on_a_small_disk(version))
        arena = Arena(node, manager, pods)
        stack.callback(arena.end_innocents)
        yield arena
