"""Measures `watch` beside real Spark: how soon it reclaims, what it costs a job, and what it costs by itself."""

import argparse
import os
import statistics
import time
import uuid

from node import SPARK_3, SPARK_4, Node, files_in, kill, wait_for
from notebook import Notebook
from test_watch import silent_drivers
from watcher import Watcher

# With 200 partitions or fewer, each map task writes and removes one file for each of them.
SHUFFLE = "spark.range(0, 2_000_000, 1, 100).repartition(200).write.format('noop').mode('overwrite').save()"


def reclaiming(rounds=5):
    for version in (SPARK_3, SPARK_4):
        seconds = []
        for number in range(rounds):
            with Node(version) as node:
                watcher = Watcher(node, "--delete", "--min-age", "0")
                apps = silent_drivers(node, ["a", "b", "c"])
                dead = apps.pop(number % 3)
                doomed = watcher.made_by(dead.process)
                others = files_in(node.scan().keys() - set(doomed))
                start = time.monotonic()
                kill(dead.process)
                while any(path.exists() for path in doomed) and time.monotonic() < start + 60:
                    time.sleep(0.01)
                seconds.append(time.monotonic() - start)
                assert files_in(node.scan().keys()) == others
                for app in apps:
                    app.assert_rereads(2)
        print(f"Spark {version}: {len(doomed)} directories gone after {min(seconds):.2f} to {max(seconds):.2f} s")


def slowdown(pairs=20):
    with Node(SPARK_3) as node:
        notebook, watchers_cpu = Notebook(node, "job"), []

        def timed(is_watched):
            watcher = Watcher(node) if is_watched else None
            cpu, start = watcher and watcher.cpu_seconds(), time.monotonic()
            notebook.run(SHUFFLE)
            seconds = time.monotonic() - start
            if watcher:
                watchers_cpu.append(watcher.cpu_seconds() - cpu)
                watcher.stop()
            return seconds

        warm = [timed(False) for _ in range(5)][-1]
        runs = [{first: timed(first), not first: timed(not first)} for first in [True, False] * (pairs // 2)]
    ratios = [run[True] / run[False] for run in runs]
    error = 2.09 * statistics.stdev(ratios) / len(ratios) ** 0.5
    print(f"a {warm:.1f} s job, watched / unwatched: {statistics.mean(ratios):.3f} +- {error:.3f} (95%, {pairs} pairs)")
    print(f"watch used at most {max(watchers_cpu):.3f} CPU seconds in a run")


def churn(watcher, what, make_and_remove):
    cpu, sizes = watcher.cpu_seconds(), [watcher.megabytes()]
    for _ in range(5):
        for _ in range(100_000):
            make_and_remove()
        sizes.append(watcher.megabytes())
    shown = ", ".join(f"{size:.1f}" for size in sizes)
    print(f"a million events of {what}: {watcher.cpu_seconds() - cpu:.2f} CPU seconds; MB at each fifth: {shown}")


def cost():
    with Node(SPARK_3) as node:
        watcher = Watcher(node, "--delete", "--min-age", "0", "--textfile", node.dir / "watch.prom")
        app, _ = silent_drivers(node, ["a", "b"])
        block = next(app.driver.block_dirs[0].iterdir()) / "temp_shuffle"

        def a_file():
            os.close(os.open(block, os.O_CREAT))
            os.unlink(block)

        def a_directory():
            os.mkdir(path := node.tmp / f"spark-{uuid.uuid4()}")
            os.rmdir(path)

        churn(watcher, "files", a_file)
        churn(watcher, "scratch directories", a_directory)
        written = sum(path.stat().st_size for path in node.dir.glob("watch-events*"))
        print(f"peak {watcher.megabytes('VmHWM'):.1f} MB; {written / 1e6:.1f} MB of events")


def recording(seconds=240):
    """What the history costs beside three jobs that write all the time, with few other files and with many."""
    for files in (0, 500_000):
        with Node(SPARK_3) as node:
            for number in range(files // 100):
                folder = node.mkdir(f"data/0/blockmgr-{uuid.UUID(int=number // 64)}/{number % 64:02x}")
                for task in range(100):
                    (folder / f"shuffle_0_{number * 100 + task}_0.data").touch()
            watcher = Watcher(node)
            apps = silent_drivers(node, ["a", "b", "c"])
            wait_for(lambda watcher=watcher: watcher.lines("watched"), "the first walk")
            cpu, start = watcher.cpu_seconds(), time.monotonic()
            while time.monotonic() < start + seconds:
                for app in apps:
                    app.send("query 10 2")
                for app in apps:
                    app.answer(app.sent)
                    app.do("collect-garbage")
            share, memory = (watcher.cpu_seconds() - cpu) / (time.monotonic() - start), watcher.megabytes("VmHWM")
            watcher.stop()
            gap = max(line["longest_gap_seconds"] for line in watcher.lines("watched"))
            print(f"{files} other files: {share:.2%} of a core, {memory:.0f} MB, samples at most {gap} s apart")


if __name__ == "__main__":
    figures = {figure.__name__: figure for figure in (reclaiming, slowdown, cost, recording)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=figures)
    chosen = parser.parse_args().only
    for name in [chosen] if chosen else figures:
        figures[name]()
