"""What a chaos run has seen of each directory, and the figures that come of it."""

from collections import Counter, deque
from dataclasses import dataclass, field

# Dead bytes count as reclaimed if they went this many seconds after they died, or sooner.
PROMPTLY = 60


@dataclass
class Score:
    kills: Counter = field(default_factory=Counter)
    cleans: int = 0
    # For each directory, when it was first and last seen on disk, when it was last seen live, and its last size.
    first_seen: dict = field(default_factory=dict)
    last_seen: dict = field(default_factory=dict)
    live_paths: dict = field(default_factory=dict)
    sizes: dict = field(default_factory=dict)
    # What each of the last looks found. A removal by `watch` may reach its journal only after the next look.
    last_looks: deque = field(default_factory=lambda: deque(maxlen=3))
    # When the cleaner was found to have removed each.
    deleted: dict = field(default_factory=dict)
    lost: set = field(default_factory=set)
    # For each directory that was late, why it was kept then.
    why_late: dict = field(default_factory=dict)
    # For each rule, the directories that were orphans only by it.
    only_by_rule: dict = field(default_factory=dict)
    prompt_share: float = 0
    late_bytes: Counter = field(default_factory=Counter)
    dead_left: dict = field(default_factory=dict)
    settled_share: float = 0

    def note_on_disk(self, sizes, now):
        self.sizes |= sizes
        self.first_seen = dict.fromkeys(sizes, now) | self.first_seen
        self.last_seen |= dict.fromkeys(sizes, now)
        self.last_looks.append(sizes.keys())

    def note_removed(self, removed, now):
        """What was in a removed directory went with it, unless Spark had taken that earlier."""
        inside = {path for look in self.last_looks for path in look if not removed.isdisjoint(path.parents)}
        self.deleted |= dict.fromkeys((removed | inside) - self.deleted.keys(), now)

    def seconds_dead(self, path, now):
        """One that was never seen live died, at the earliest, when it was first seen."""
        return now - self.live_paths.get(path, self.first_seen.get(path, now))

    def bytes_of(self, paths):
        return sum(self.sizes.get(path, 0) for path in paths)

    @property
    def reclaimed_bytes(self):
        return self.bytes_of(self.deleted.keys() - self.lost)

    def seconds_to_reclaim(self):
        blocks = [path for path in self.deleted if path in self.live_paths and path.name.startswith("blockmgr-")]
        return [self.seconds_dead(path, self.deleted[path]) for path in blocks]

    def score_the_whole_run(self):
        """What Spark or the manager removed in time is not counted. What lay for longer is late, whoever took it."""
        ends = self.last_seen | self.deleted
        late = {path for path, end in ends.items() if self.seconds_dead(path, end) > PROMPTLY}
        prompt = self.bytes_of(self.deleted.keys() - late - self.lost)
        self.prompt_share = prompt / max(1, prompt + self.bytes_of(late))
        for path in late:
            self.late_bytes[self.why_late.get(path, "not asked")] += self.sizes.get(path, 0)
