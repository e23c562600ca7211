"""The files of a made-up fleet, for `report`: each node's scan, and a day of its journal."""

import json
import random
import time
import uuid
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DIRECTORIES = 1000
DELETIONS = 100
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


def write_node(top: Path, number: int, is_worst_case: bool) -> None:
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
        for gone in (row("orphan") for _ in range(DELETIONS)):
            line = {key: gone[key] for key in ("path", "kind", "app_id", "app_name", "submitter", "bytes", "files")}
            line |= {"time": moment(draw.randrange(86400)), "action": "delete", "result": "done", "owner": "yarn"}
            print(json.dumps(header | line | {"proof": gone["reasons"], "nested": []}), file=journal)


def usual(top: Path, nodes: int) -> None:
    for number in range(nodes):
        write_node(top, number, is_worst_case=False)


def all_dead_and_distinct(top: Path, nodes: int) -> None:
    """Every directory is a leak, and no two have one name, so that nothing can be added up early."""
    for number in range(nodes):
        write_node(top, number, is_worst_case=True)
