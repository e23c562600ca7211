"""Kills executors, drivers and daemons at random while a cleaner runs, and scores the cleaner.

The score comes from the run's own record: each JVM writes down its directories, and the run knows
whom it killed.
"""

import argparse
import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from cleaners import CLEANERS, FIND_SECONDS, WATCH, by_find, by_sparkdirs, scratch
from managers import MANAGERS, node_under
from node import SPARK_3, SPARK_4, alive, wait_for
from score import PROMPTLY, Score
from watcher import Watcher
from workload import NOTEBOOK, Workload

SECONDS_TO_FIND_A_VICTIM = 10
SECONDS_TO_GO_IDLE = 120
# With fewer bytes reclaimed, a few empty folders would decide the share.
WORTH_SCORING = 1 << 20


class Chaos:
    def __init__(self, node, manager, seed, cleaner, measures_rules=False):
        self.node, self.manager, self.random = node, manager, random.Random(seed)
        self.watcher = cleaner == WATCH and Watcher(node, "--delete", "--min-age", "0", *manager.flags)
        self.cleaner = (lambda *_: self.watcher.deleted()) if self.watcher else CLEANERS[cleaner]
        self.work, self.score = Workload(node, manager, self.random), Score()
        self.measures_rules = measures_rules

    def note_what_is_live(self):
        now, needed = time.monotonic(), self.work.needed()
        self.score.live_paths.update(dict.fromkeys(needed, now))
        return needed

    def clean_once(self):
        score = self.score
        self.work.note_shuffles()
        before = scratch(self.node)
        score.note_on_disk(before, time.monotonic())
        if self.measures_rules:
            self.measure_rules()
        removed = set(self.cleaner(self.node, self.manager.flags))
        score.note_removed(removed, time.monotonic())
        # What is needed after a clean was needed during it. A JVM that testifies late is caught on a later turn.
        lost = self.note_what_is_live() & score.deleted.keys()
        if self.is_sparkdirs():
            for path in lost - score.lost:
                self.describe_loss(path)
        score.lost |= lost
        score.cleans += 1
        if self.is_sparkdirs():
            self.ask_why_late(before.keys() - score.deleted.keys())

    def measure_rules(self):
        """Each rule in an orphan's proof is switched off in turn. What then stays, only that rule frees."""
        orphans = {path: row for path, row in self.node.scan(*self.manager.flags).items() if row["verdict"] == "orphan"}
        rules_of = {
            path: {rule for reason in row["reasons"] for rule in reason["rules"]} for path, row in orphans.items()
        }
        for rule in set().union(*rules_of.values()):
            rows = self.node.scan(*self.manager.flags, env={"SPARKDIRS_WITHOUT_RULE": rule})
            kept = {path for path in orphans.keys() & rows.keys() if rows[path]["verdict"] != "orphan"}
            self.score.only_by_rule.setdefault(rule, set()).update(path for path in kept if rule in rules_of[path])

    def ask_why_late(self, paths):
        score, now = self.score, time.monotonic()
        late = [path for path in paths - score.why_late.keys() if score.seconds_dead(path, now) > PROMPTLY - 2]
        if late:
            rows, jvms = self.node.scan(*self.manager.flags), self.node.jvms()
            score.why_late |= {path: self.why_left(path, rows[path], jvms) for path in late if path in rows}

    def is_sparkdirs(self):
        return self.cleaner is by_sparkdirs or self.watcher

    def describe_loss(self, path):
        """A run does not repeat, so all that could explain a loss is printed at once."""
        print(f"LOST at {time.strftime('%T')}: {path}")
        print(*(line for line in self.node.journal.read_text().splitlines() if path.name in line), sep="\n")
        jvms = self.node.jvms()
        app_ids = {jvm.app_id for jvm in jvms if any(own.is_relative_to(path) for own in jvm.dirs)}
        for jvm in jvms:
            if jvm.app_id in app_ids:
                print(jvm.app_id, jvm.executor_id, jvm.process, "alive" if alive(jvm.process) else "dead")

    def strike(self):
        self.work.top_up()
        time.sleep(self.random.uniform(1, 4))
        kind = self.random.choices(["executor", "driver", self.manager.own_kill], [5, 3, 1])[0]
        # There may be nothing of that kind to kill yet.
        for _ in range(SECONDS_TO_FIND_A_VICTIM):
            self.note_what_is_live()
            has_killed = self.manager.strike(self.random) if kind == self.manager.own_kill else self.kill_a_jvm(kind)
            if has_killed:
                self.score.kills[kind] += 1
                self.work.give_work()
                return
            if kind == "executor" and not self.work.uses_the_manager():
                return
            time.sleep(1)

    def kill_a_jvm(self, kind):
        jvms = [jvm for jvm in self.node.jvms() if alive(jvm.process)]
        jvms = [jvm for jvm in jvms if (jvm.executor_id == "driver") == (kind == "driver")]
        # Mostly those that have something to leak, and now and then one that is still starting.
        victims = [jvm for jvm in jvms if self.random.random() < 0.3 or self.work.has_worked(jvm)]
        if victims:
            self.work.kill(self.random.choice(victims))
        return bool(victims)

    def run(self, kills, patience=PROMPTLY):
        """`patience` is how long the last to die are given beside the survivors."""
        stop, lock = threading.Event(), threading.Lock()

        def keep_cleaning():
            while not stop.wait(0.3):
                with lock:
                    self.clean_once()

        with ThreadPoolExecutor() as pool:
            loop = pool.submit(keep_cleaning)
            try:
                self.work.start(NOTEBOOK, "warn")
                self.work.start(self.manager.kinds[0], "info")
                while self.score.kills.total() < kills and not loop.done():
                    self.strike()
                # A short run may not have hit anything that leaks.
                if self.score.reclaimed_bytes < WORTH_SCORING:
                    self.work.start(self.manager.kinds[0], "info")
                self.wait_until_idle()
                time.sleep(patience)
                with lock:
                    self.clean_once()
                    self.score.score_the_whole_run()
                self.settle()
                self.score.settled_share = self.reclaimed_share(lock)
            finally:
                stop.set()
        # A cleaner that stopped early must fail the run, whatever stopped it.
        loop.result()
        return self.score

    def wait_until_idle(self):
        """One that the kills have left hanging is shown, and must not cost the score of a long run."""
        deadline = time.monotonic() + SECONDS_TO_GO_IDLE
        wait_for(lambda: self.work.is_idle() or time.monotonic() > deadline, "the deadline", 2 * SECONDS_TO_GO_IDLE)
        for run in self.work.running():
            if not run.is_idle():
                print(f"{run.control.name} is still busy:", run.log.read_text()[-1500:], sep="\n")
        time.sleep(FIND_SECONDS + 2 if self.cleaner is by_find else 3)

    def settle(self):
        """The survivors are killed too. The manager runs on, and a new application starts."""
        self.note_what_is_live()
        self.work.kill_all()
        self.work.start(self.manager.kinds[-1], "info")
        self.wait_until_idle()

    def reclaimed_share(self, lock):
        with lock:
            self.clean_once()
            needed = self.work.needed()
            self.score.dead_left = {path: size for path, size in scratch(self.node).items() if path not in needed}
            if self.is_sparkdirs():
                self.describe_what_is_left()
            reclaimed = self.score.reclaimed_bytes
            return reclaimed / max(1, reclaimed + sum(self.score.dead_left.values()))

    def describe_what_is_left(self):
        for path, row in self.node.scan(*self.manager.flags).items():
            if self.score.dead_left.get(path, 0) >= WORTH_SCORING:
                print(f"left, {row['own_bytes']} bytes: {path}: {row['reasons'][0]['message']}")

    def why_left(self, path, row, jvms):
        """The reason's code and, for a block directory, what the run itself knows of it."""
        code = row["reasons"][0]["code"]
        maker = next((jvm for jvm in jvms if path in jvm.block_dirs), None)
        if maker is None:
            return code
        application = "live" if maker.app_id in self.work.live_applications(jvms) else "ended"
        return f"{code}, {application} application, {'with' if maker.has_shuffle() else 'no'} shuffle"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manager", choices=MANAGERS, default="standalone")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cleaner", choices=[*CLEANERS, WATCH], default="sparkdirs")
    parser.add_argument("--spark", choices=[SPARK_3, SPARK_4], default=SPARK_3)
    parser.add_argument("--rules", action="store_true", help="also measure what only each rule frees")
    args = parser.parse_args()
    with node_under(args.manager, args.spark) as (node, manager):
        chaos = Chaos(node, manager, args.seed, args.cleaner, args.rules)
        score = chaos.run(args.kills)
        if watcher := chaos.watcher:
            stamped = Counter(line["stamped"] for line in watcher.lines("made"))
            removers = Counter(removal["by"] for removal in watcher.removals().values())
            print(f"stamped {stamped[True]} of {stamped.total()}; removed by {dict(removers)}")
            print(f"{watcher.megabytes():.1f} MB at the end, {watcher.megabytes('VmHWM'):.1f} MB at most")
            print(f"warnings of a loss: {len(watcher.losses())}")
            print(*(line for line in watcher.log.read_text().splitlines() if "from under" in line), sep="\n")
    work = chaos.work
    print(f"{args.cleaner} on {args.manager}, Spark {args.spark}, seed {args.seed}")
    print(f"kills {dict(score.kills)}, {score.cleans} cleans")
    print(f"{len(work.jobs)} jobs, {len(work.notebooks)} notebooks, {work.restarts} restarts, {work.pairs} pairs")
    print(f"live directories lost: {len(score.lost)} of {len(score.live_paths)}")
    print(f"dead bytes reclaimed: {score.prompt_share:.1%} within {PROMPTLY} s, {score.settled_share:.1%} once settled")
    print("late bytes, by reason:", dict(score.late_bytes.most_common()))
    for rule, paths in sorted(score.only_by_rule.items()):
        print(f"only {rule}: {score.bytes_of(paths)} bytes in {len(paths)} directories")
    print(f"{score.reclaimed_bytes} bytes reclaimed, {sum(score.dead_left.values())} left")
    if len(times := score.seconds_to_reclaim()) > 1:
        median, slow = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"from death to reclaim of {len(times)} block directories: median {median:.1f} s, 95% in {slow:.1f} s")


if __name__ == "__main__":
    main()
