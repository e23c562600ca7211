"""Measures the guard on a real manager, beside the same runs with no guard. It prints a line of JSON for each run."""

import argparse
import json
import os
import shutil
import subprocess
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import asdict

from arena import KINDS, MANAGERS, RESTING_PERCENT, arena_on
from node import SPARK_3, SPARK_4, Node, alive, wait_for
from small_disk import DISK, SCRATCH, node_on_a_small_disk, percent_used
from test_watch import silent_drivers
from watcher import Watcher

# Of each five runaways of a kind, so many have a web UI, and so can be cancelled.
WITH_A_UI = 3
FAST_DISK_GIB, FLOOR_SECONDS, IDLE_SECONDS = 30, 10, 120
# Perl under the name `java`: it makes its directory, and writes there until that fails.
FAST_WRITER = """-e mkdir $ARGV[1]; $b = "x" x (1 << 20);
for ($n = 0;; $n++) { open F, ">", "$ARGV[1]/shuffle_0_${n}_0.data" or exit; syswrite F, $b or exit for 1..64 }"""


def say(**fields):
    print(json.dumps(fields), flush=True)


def has_room():
    return percent_used() < RESTING_PERCENT + 5


def recover(arena, ended_app):
    """Makes the arena as it was before the run."""
    if ended_app:
        arena.remove(ended_app)
    if not all(innocent.is_at_work() for innocent in arena.innocents):
        arena.end_innocents()
    for innocent in arena.innocents:
        innocent.failures.clear()
    wait_for(has_room, "room")
    wait_for(lambda: not arena.has_node_failed(), "the node to come back")
    if not arena.innocents:
        arena.start_innocents()
    # So that the next crossing is a shortage of its own.
    time.sleep(3 if arena.watcher else 0)


def runaways(arena, label, each):
    app = None
    for number in range(each):
        for kind in KINDS:
            has_a_ui = number % 5 < WITH_A_UI
            if app and not has_a_ui:
                arena.end(app)
            if not (app and has_a_ui):
                app = arena.submit("runaway", {"spark.ui.enabled": str(has_a_ui).lower()})
            known = len(arena.harsh_steps()) if arena.watcher else 0
            run = arena.run_away(app, kind)
            steps = arena.harsh_steps()[known:] if arena.watcher else []
            say(**label, run=kind, has_a_ui=has_a_ui, steps=steps, **asdict(run))
            was_stopped = any(step == "stop" for _, step in steps)
            lives_on = has_a_ui and app.is_idle() and alive(app.process) and not (run.has_node_failed or was_stopped)
            if lives_on:
                with suppress(AssertionError):
                    app.do("collect-garbage")
                    wait_for(has_room, "its files to go", 8)
            ended, app = (None, app) if lives_on and has_room() else (app, None)
            recover(arena, ended)
    if app:
        arena.end(app)


def server(arena, label):
    run, failed, run_again = arena.serve()
    steps = arena.harsh_steps() if arena.watcher else []
    say(**label, run="server", steps=steps, queries_failed=failed, tasks_run_again=run_again, **asdict(run))


@contextmanager
def busy_arena(label):
    with arena_on(label["manager"], label["spark"]) as arena:
        if label["guarded"]:
            arena.guard()
        arena.start_innocents()
        try:
            yield arena
        finally:
            if arena.watcher:
                say(**label, run="log", lines=arena.watcher.log.read_text().splitlines())


def on_a_manager(manager, version, is_guarded, each):
    """The server gets a node of its own, because kubelet may still be evicting after a runaway."""
    label = {"manager": manager, "spark": version, "guarded": is_guarded}
    if each:
        with busy_arena(label) as arena:
            runaways(arena, label, each)
    with busy_arena(label) as arena:
        server(arena, label)


def fast_writer():
    """The first run has no guard, and gives the speed from which the floor is set."""
    with Node(SPARK_3) as home:
        image, java = home.dir / "disk", home.dir / "java"
        java.symlink_to("/usr/bin/perl")
        rate = None
        for _ in range(4):
            image.unlink(missing_ok=True)
            subprocess.run(["mkfs.ext4", "-q", "-m", "0", image, f"{FAST_DISK_GIB}G"], check=True, capture_output=True)
            with node_on_a_small_disk(SPARK_3, ("-o", "loop", image)) as node:
                free = shutil.disk_usage(DISK).free
                if rate:
                    Watcher(node, f"--keep-free={round(rate * FLOOR_SECONDS)}B", "--may=stop")
                folder, start = SCRATCH / f"blockmgr-{uuid.uuid4()}", time.monotonic()
                writer = subprocess.Popen([java, FAST_WRITER, "org.apache.spark.deploy.SparkSubmit", folder])
                writer.wait()
                seconds, left = time.monotonic() - start, shutil.disk_usage(DISK).free
                is_guarded, rate = bool(rate), rate or free / seconds
                say(
                    run="fast writer",
                    guarded=is_guarded,
                    mb_a_second=(free - left) / seconds / 1e6,
                    seconds_left=left / rate,
                )
                shutil.rmtree(folder)
                os.sync()


def idle():
    with Node(SPARK_3) as node:
        flags = ["--delete", "--keep-free=1%", "--may=collect,cancel,stop", "--textfile", node.dir / "watch.prom"]
        watcher = Watcher(node, *flags)
        silent_drivers(node, ["a", "b"])
        cpu = watcher.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        say(run="idle", percent_of_a_core=100 * (watcher.cpu_seconds() - cpu) / IDLE_SECONDS, mb=watcher.megabytes())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*MANAGERS, "fast-writer", "idle"])
    parser.add_argument("--unguarded", action="store_true")
    parser.add_argument("--spark", nargs="+", default=[SPARK_3, SPARK_4])
    parser.add_argument("--each", type=int, default=5, help="runaways of each kind, on each Spark")
    args = parser.parse_args()
    if args.what in MANAGERS:
        for spark in args.spark:
            on_a_manager(args.what, spark, not args.unguarded, args.each)
    else:
        {"fast-writer": fast_writer, "idle": idle}[args.what]()
