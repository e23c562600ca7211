"""Runs sparkdirs and its peers in turn on the same trees, and prints median ratios as a Markdown table."""

import argparse
import contextlib
import ctypes
import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import fleet
import refresh
import trees

Command = Sequence[str | Path]
PR_SET_NAME = 15


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: Command) -> Cost:
    # GNU time's child starts small. One of ours would inherit this process's peak memory.
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile() as output:
        # grep stops at its first match if it writes to /dev/null, and cat must not be charged for a copy.
        sink = subprocess.DEVNULL if command[0] == "cat" else output.fileno()
        start = time.perf_counter()
        process = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", peak.name, *command], stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        assert status == 0, command
        return Cost(seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6)


def sparkdirs(*args: str | Path) -> Command:
    return [os.environ["SPARKDIRS"], "--config=/dev/null", "--assume-visible", "--min-age=0", *args]


@contextlib.contextmanager
def in_use(tree: Path) -> Iterator[None]:
    names = ",".join(path.name for path in tree.glob("usercache/*/appcache/*/blockmgr-*"))
    with subprocess.Popen(["sleep", "infinity"], env={"SPARK_LOCAL_DIRS": names}) as user:
        try:
            yield
        finally:
            user.kill()


@contextlib.contextmanager
def idle_jvms(count: int) -> Iterator[None]:
    """Processes named `java` with ten threads each, all of which sparkdirs reads."""
    ready, announce = os.pipe()
    pids = []
    for _ in range(count):
        pids.append(os.fork())
        if pids[-1] == 0:
            ctypes.CDLL(None).prctl(PR_SET_NAME, b"java")
            for _ in range(9):
                threading.Thread(target=time.sleep, args=[3600]).start()
            os.write(announce, b"x")
            time.sleep(3600)
            os._exit(0)
        os.read(ready, 1)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


class Bench:
    def __init__(self, rounds: int) -> None:
        self.rounds, self.disk = rounds, trees.Disk(Path(os.environ["SPARKDIRS_CACHE"]))

    def compare(
        self, work: str, ours: Command, peers: Mapping[str, Command], before: Callable[[], object] | None = None
    ) -> None:
        """`before` runs ahead of every measurement. Without it, a first round warms the caches."""
        commands = {"sparkdirs": ours, **peers}
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for number in range(0 if before else -1, self.rounds):
            names = list(commands)
            for name in names[number % len(names) :] + names[: number % len(names)]:
                if before:
                    before()
                cost = measure(commands[name])
                costs[name] += [cost] if number >= 0 else []
        self.report(work, costs)

    def report(self, work: str, costs: Mapping[str, list[Cost]]) -> None:
        ours = costs["sparkdirs"]
        for name, runs in costs.items():
            ratios = sorted(mine.seconds / theirs.seconds for mine, theirs in zip(ours, runs, strict=True))
            ratio = "" if runs is ours else f"**{statistics.median(ratios):.3g}** ({ratios[0]:.3g} to {ratios[-1]:.3g})"
            seconds = statistics.median(run.seconds for run in runs)
            cpu = statistics.median(run.cpu_seconds for run in runs)
            memory = max(run.megabytes for run in runs)
            print(
                f"| {work if runs is ours else ''} | {name} | {seconds:.3f} | {cpu:.2f} | {memory:.0f} | {ratio} |",
                flush=True,
            )

    def shapes(self) -> dict[str, Path]:
        return {"YARN": self.disk.tree(trees.yarn, 500_000), "one blockmgr": self.disk.tree(trees.single, 500_000)}

    def du(self) -> None:
        for shape, tree in self.shapes().items():
            self.compare(
                f"`du -h -d 1`, {shape}",
                sparkdirs("du", "-h", "-d", "1", tree),
                {"GNU du": ["du", "-h", "-d", "1", tree]},
            )

    def scan(self) -> None:
        for shape, tree in (self.shapes() | {"5,000 sandboxes": self.disk.tree(trees.sandboxes, 5000)}).items():
            peers: dict[str, Command] = {
                "diskus": ["diskus", tree],
                "dua": ["dua", tree],
                "dust": ["dust", "-P", "-d", "1", tree],
            }
            self.compare(f"`scan`, {shape}", sparkdirs("scan", tree), peers)

    def plain(self) -> None:
        for shape, build in {"YARN": trees.yarn, "one blockmgr": trees.single}.items():
            tree = self.disk.tree(build, 500_000, on_image=False)
            self.compare(f"`scan`, {shape}, no image", sparkdirs("scan", tree), {"diskus": ["diskus", tree]})

    def small(self) -> None:
        shapes = {"small": trees.small, "of two files": trees.two_files, "empty": trees.empty}
        for shape, build in shapes.items():
            tree = self.disk.tree(build, 20_000)
            peers: dict[str, Command] = {"diskus": ["diskus", tree], "GNU du": ["du", "-s", tree]}
            self.compare(f"`scan`, 20,000 {shape}", sparkdirs("scan", tree), peers)
        tree = self.disk.tree(trees.small, 20_000)
        with idle_jvms(10):
            self.compare("`scan`, 20,000 small, 10 JVMs", sparkdirs("scan", tree), {"diskus": ["diskus", tree]})
        tree = self.disk.tree(trees.small, 100_000)
        peers = {"with `--json`": sparkdirs("scan", "--json", tree), "diskus": ["diskus", tree]}
        self.compare("`scan`, 100,000 small", sparkdirs("scan", tree), peers)

    def top(self) -> None:
        for shape, tree in self.shapes().items():
            costs: dict[str, list[Cost]] = {"sparkdirs": [], "`scan`": []}
            largest = max(tree.rglob("blockmgr-*"), key=lambda path: len(os.listdir(path / "00")))
            command = sparkdirs("top", f"--interval={refresh.INTERVAL}s", tree)
            with refresh.job_writing(largest), refresh.on_a_terminal(command) as pid:
                for _ in range(self.rounds):
                    seconds = refresh.seconds_for_one(pid)
                    costs["sparkdirs"].append(Cost(seconds, seconds, refresh.peak_megabytes(pid)))
                    scan = measure(sparkdirs("scan", tree))
                    costs["`scan`"].append(Cost(scan.cpu_seconds, scan.cpu_seconds, scan.megabytes))
            self.report(f"A refresh of `top`, {shape}, in CPU time", costs)

    def cold(self) -> None:
        for shape, tree in self.shapes().items():
            self.compare(
                f"`scan`, cold, {shape}", sparkdirs("scan", tree), {"diskus": ["diskus", tree]}, self.disk.make_cold
            )

    def live(self) -> None:
        tree = self.disk.tree(trees.yarn, 500_000)
        with in_use(tree):
            self.compare("`clean`, all live", sparkdirs("clean", tree), {"GNU du": ["du", "-s", tree]})

    def delete(self) -> None:
        tree = self.disk.top / "doomed-100000"

        def rebuild() -> None:
            assert not tree.exists() or not any(tree.iterdir()), "the last command left something"
            subprocess.run(["rm", "-rf", tree], check=True)
            self.disk.tree(trees.doomed, 100_000)

        subprocess.run(["rm", "-rf", tree], check=True)
        ours = sparkdirs("clean", "--delete", tree)
        self.compare(
            "`clean --delete`, 100,000 files", ours, {"rmz": ["rmz", tree], "rm -rf": ["rm", "-rf", tree]}, rebuild
        )

    def logs(self) -> None:
        log, phrase = self.disk.tree(trees.one_log, 1024) / "stderr", "Created local directory at"
        peers: dict[str, Command] = {"ripgrep": ["rg", "-nF", phrase, log], "grep": ["grep", "-nF", phrase, log]}
        self.compare("`logs`, 1 GiB", sparkdirs("logs", log), peers)
        large, small = (sparkdirs("scan", self.disk.tree(trees.logs_of, size)) for size in (1024, 1))
        self.compare("`scan` beside 10 GiB of logs", large, {"beside 10 MiB": small})

    def deep(self) -> None:
        tree = self.disk.tree(trees.shuffles, 1024)
        self.compare("`check --deep`, 1 GiB", sparkdirs("check", "--deep", tree), {"cat": ["cat", *tree.glob("*/*/*")]})

    def fleet(self) -> None:
        for shape, build in {"": fleet.usual, ", all dead": fleet.all_dead_and_distinct}.items():
            tree = self.disk.tree(build, 1000)
            ours = sparkdirs("report", tree, "--html", self.disk.top / "fleet.html")
            jq: Command = ["jq", "[.directories[].own_bytes] | add", *tree.glob("*.json")]
            self.compare(f"`report --html`, 1,000 nodes{shape}", ours, {"jq": jq})

    def month(self) -> None:
        tree = self.disk.tree(fleet.a_month, 1000, on_image=False)
        ours = sparkdirs("report", tree, "--html", self.disk.top / "month.html")
        jq: Command = ["jq", "-n", "reduce inputs as $line (0; . + $line.byte_hours)", *tree.glob("*.events.jsonl")]
        self.compare("`report --html`, 1,000 nodes, a month", ours, {"jq": jq})

    def scaling(self) -> None:
        large, small = (self.disk.tree(trees.yarn, files) for files in (5_000_000, 500_000))
        for command in (["scan"], ["du", "-h", "-d", "1"], ["clean", "--no-shuffle-service"]):
            self.compare(
                f"`{command[0]}`, 5,000,000 files", sparkdirs(*command, large), {"500,000": sparkdirs(*command, small)}
            )
        large, small = (self.disk.tree(trees.sandboxes, count) for count in (5000, 500))
        self.compare("`scan`, 5,000 sandboxes", sparkdirs("scan", large), {"500": sparkdirs("scan", small)})

    def processes(self) -> None:
        command = sparkdirs("scan", self.disk.tree(trees.sandboxes, 10))
        costs: dict[str, list[Cost]] = {"sparkdirs": [], "100 JVMs": []}
        for _ in range(self.rounds):
            with idle_jvms(100):
                costs["100 JVMs"].append(measure(command))
                with idle_jvms(900):
                    costs["sparkdirs"].append(measure(command))
        self.report("`scan`, 1,000 JVMs of 10 threads", costs)


def main() -> None:
    cases = ["du", "scan", "plain", "small", "top", "cold", "live", "delete", "logs", "deep"]
    cases += ["fleet", "month", "scaling", "processes"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    bench = Bench(args.rounds)
    print("| Work | Tool | Seconds | CPU seconds | Peak MB | sparkdirs ÷ tool (range) |\n|---|---|--:|--:|--:|---|")
    for case in args.only:
        getattr(bench, case)()


if __name__ == "__main__":
    main()
