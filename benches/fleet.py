"""The files of a made-up fleet, for `report`: each node's scan, with a day or a month of its records."""

import json
import random
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DIRECTORIES = 1000
DELETIONS = 100
HOUR, DAY, MONTH = 3600, 86400, 30
# In a month's records, each node has this many runs and deletions a day, and each run is on this many nodes.
RUNS_A_DAY, DELETIONS_A_DAY, NODES_OF_A_RUN = 100, 20, 10
DISKS = [f"/data/{number}" for number in range(4)]
USERS = ["etl", "ml", "analytics", "finance", "search", "ads"]
REASONS = {
    "in-use": ("open", "pid 4242 (java) has it, or something in it, open"),
    "served": (
        "registered",
        "the shuffle service's database has it for an application that is not known to have ended",
    ),
    "unknown": ("service-may-hold", "a shuffle service runs, and nothing says whether it holds this; give --yarn-rm"),
    "orphan": ("no-creator", "no process uses it, and no JVM that is alive can have made it"),
}


def moment(seconds_ago: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds_ago))


def directory(draw: random.Random, verdict: str, name: str) -> Json:
    user, app_id = draw.choice(USERS), f"application_1700000000000_{draw.randrange(10**6):06}"
    size, (code, message) = 4096 * int(draw.paretovariate(1.5) * 20_000), REASONS[verdict]
    unique = uuid.UUID(int=draw.getrandbits(128))
    return {
        "path": f"/data/{draw.randrange(4)}/yarn/nm/usercache/{user}/appcache/{app_id}/blockmgr-{unique}",
        "parent": None,
        "kind": "blockmgr",
        "layout": "yarn",
        "verdict": verdict,
        "reasons": [{"code": code, "message": message}],
        "bytes": size,
        "own_bytes": size,
        "files": 300,
        "own_files": 300,
        "measured": True,
        "uid": 1000,
        "user": user,
        "app_id": app_id,
        "app_name": name,
        "submitter": user,
        "command": None,
        "executor_id": "7",
        "container_id": app_id.replace("application", "container") + "_01_000007",
        "pod": None,
        "pid": None,
        "maker": None,
        "born": "2026-01-01T10:00:00Z",
        "modified": "2026-01-01T11:00:00Z",
        "contents": {"shuffle-data": {"files": 150, "bytes": size}, "shuffle-index": {"files": 150, "bytes": 0}},
    }


def write_node(top: Path, number: int, is_worst_case: bool, days: int = 1, deletions: int = DELETIONS) -> None:
    draw, host = random.Random(number), f"worker{number:04}"

    def row(verdict: str) -> Json:
        name = f"nightly-load-{host}-{draw.getrandbits(40)}" if is_worst_case else f"job-{int(draw.paretovariate(0.7))}"
        return directory(draw, verdict, name)

    rows = [row("orphan" if is_worst_case else draw.choice(list(REASONS))) for _ in range(DIRECTORIES)]
    used, size = sum(row["bytes"] for row in rows), draw.randrange(280 << 30, 1500 << 30)
    disk = {"path": "/data", "used_bytes": used, "free_bytes": max(0, size - used), "inodes": 10**7}
    waiting = sum(row["bytes"] for row in rows if row["verdict"] in ("served", "unknown"))
    header = {"schema_version": 1, "host": host}
    scan = header | {
        "time": moment(draw.expovariate(1 / 20_000)),
        "directories": rows,
        "leftovers": [],
        "filesystems": [disk | {"free_inodes": 10**7 - 300 * DIRECTORIES}],
        "totals": {"served_by_app": []},
        "next_steps": [{"flags": ["--yarn-rm", "http://rm:8088"], "bytes": waiting, "certain": False}],
        "errors": [],
    }
    (top / f"{host}.json").write_text(json.dumps(scan, separators=(",", ":")) + "\n")
    with (top / f"{host}.journal.jsonl").open("w") as journal:
        for gone in (row("orphan") for _ in range(deletions)):
            line = {key: gone[key] for key in ("path", "kind", "app_id", "app_name", "submitter", "bytes", "files")}
            line |= {"time": moment(draw.randrange(days * DAY)), "action": "delete", "result": "done", "owner": "yarn"}
            print(json.dumps(header | line | {"proof": gone["reasons"], "nested": []}), file=journal)


def usual(top: Path, nodes: int) -> None:
    for number in range(nodes):
        write_node(top, number, is_worst_case=False)


def all_dead_and_distinct(top: Path, nodes: int) -> None:
    """Every directory is a leak, and no two have one name, so that nothing can be added up early."""
    for number in range(nodes):
        write_node(top, number, is_worst_case=True)


def usage(number: int) -> Iterator[Json]:
    own, shared = random.Random(number), random.Random(-1 - number // NODES_OF_A_RUN)
    for run in range(MONTH * RUNS_A_DAY):
        job, age = shared.randrange(5000), MONTH * DAY - run * DAY / RUNS_A_DAY
        peak, end = int((1 + job % 97) * own.uniform(1, 2) * 1e8), moment(age - 600)
        yield {
            "time": end,
            "event": "usage",
            "app_id": f"application_1700000000000_{number // NODES_OF_A_RUN:03}{run:04}",
            "app_name": f"nightly-load-{job}",
            "submitter": USERS[job % len(USERS)],
            "account": "yarn",
            "run": None,
            "from": moment(age),
            "last_active": end,
            "ended": True,
            "peak_bytes": peak,
            "peak_time": end,
            "peak_contents": {"shuffle": peak - peak // 5, "spills": peak // 5, "cached": 0, "other": 0},
            "executor_peak_bytes": peak // 2,
            "byte_hours": peak // 12,
            "disks": DISKS,
        }


def hours(number: int) -> Iterator[Json]:
    """Each hour's lines. The first week is a trial, and now and then a disk fills."""
    draw = random.Random(number)
    for hour in range(MONTH * 24):
        start, end = (moment((MONTH * 24 - at) * HOUR) for at in (hour, hour + 1))
        is_on_trial, is_full = hour < 7 * 24, draw.random() < 0.005
        now = {"used_percent": 40.5, "inodes_used_percent": 3.1, "free_bytes": 500 << 30}
        peak = 100 if is_full else round(draw.uniform(40, 80), 1)
        yield {
            "time": end,
            "event": "watched",
            "from": start,
            "mode": "trial" if is_on_trial else "delete",
            "longest_gap_seconds": 5,
            "peak_scratch_bytes": int(peak * 1e10),
            "disks": [now | {"path": path, "peak_percent": peak} for path in DISKS],
        }
        dead = directory(draw, "orphan", f"nightly-load-{draw.randrange(5000)}")
        if is_on_trial:
            line = {key: dead[key] for key in ("path", "app_id", "app_name", "submitter", "bytes", "files")}
            yield line | {"time": end, "event": "would-delete", "action": "delete", "proof": ["maker-dead"]}
        if is_full:
            holder = {key: dead[key] for key in ("app_id", "app_name", "user", "bytes")} | {"inodes": 300}
            worst = {"worst_time": end, "full_until": end, "used_percent": 100, "free_bytes": 0, "holders": [holder]}
            shortage = {"time": end, "event": "shortage", "filesystem": DISKS[0], "began": start, "ended": True}
            yield now | worst | shortage


def a_month(top: Path, nodes: int) -> None:
    for number in range(nodes):
        write_node(top, number, is_worst_case=False, days=MONTH, deletions=MONTH * DELETIONS_A_DAY)
        header = {"schema_version": 1, "host": f"worker{number:04}"}
        with (top / f"{header['host']}.events.jsonl").open("w") as events:
            for line in (*usage(number), *hours(number)):
                print(json.dumps(header | line, separators=(",", ":")), file=events)
