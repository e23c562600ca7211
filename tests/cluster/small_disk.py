"""A node whose scratch is on a disk that a test can fill."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from node import USER, Node

DISK, MIB = Path("/mnt"), 1 << 20
SCRATCH = DISK / "spark"
CHECKER = "yarn.nodemanager.disk-health-checker"
ON_THE_DISK = {"yarn.nodemanager.local-dirs": SCRATCH, f"{CHECKER}.max-disk-utilization-per-disk-percentage": 90}


@contextmanager
def node_on_a_small_disk(version, mount=("-t", "tmpfs", "-o", "size=600m,mode=755", "none")):
    """The mount is seen only in this run's own namespace."""
    subprocess.run(["mount", *mount, DISK], check=True)
    try:
        with Node(version) as node:
            SCRATCH.mkdir()
            os.chown(SCRATCH, USER.pw_uid, USER.pw_gid)
            node.disks, node.local_dirs, node.roots = [SCRATCH], str(SCRATCH), [SCRATCH]
            yield node
    finally:
        subprocess.run(["umount", "--lazy", DISK], check=True)


def percent_used():
    usage = shutil.disk_usage(DISK)
    return 100 * usage.used / usage.total
