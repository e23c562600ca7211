"""The trees that are measured, on an ext4 image that is kept between runs."""

import os
import random
import struct
import subprocess
import uuid
import zlib
from collections.abc import Callable
from pathlib import Path

MIB = 1 << 20
LOG_LINES = (
    "26/01/01 10:00:00 INFO CoarseGrainedExecutorBackend: Got assigned task {0}\n"
    "26/01/01 10:00:00 INFO Executor: Running task {0}.0 in stage 3.0 (TID {0})\n"
    "26/01/01 10:00:01 INFO ShuffleBlockFetcherIterator: Getting {0} (1.2 MiB) non-empty blocks including 7 local\n"
    "26/01/01 10:00:01 INFO ShuffleBlockFetcherIterator: Started 12 remote fetches in 3 ms\n"
    "26/01/01 10:00:02 INFO MemoryStore: Block broadcast_{0} stored as values in memory (estimated size 9.1 KiB)\n"
    "26/01/01 10:00:03 INFO Executor: Finished task {0}.0 in stage 3.0 (TID {0}). 1843 bytes result sent to driver\n"
)


class Disk:
    def __init__(self, cache: Path) -> None:
        self.image, self.top = cache / "bench.img", cache / "bench"
        if not self.image.exists():
            with self.image.open("wb") as image:
                image.truncate(32 << 30)
            options = ["-q", "-N", "7000000", "-E", "lazy_itable_init=0,lazy_journal_init=0"]
            subprocess.run(["mkfs.ext4", *options, self.image], check=True)
        self.top.mkdir(exist_ok=True)
        self.mount()

    def mount(self) -> None:
        subprocess.run(["mount", "-o", "loop", self.image, self.top], check=True)

    def make_cold(self) -> None:
        """Drops the filesystem's caches and the image's, and nobody else's."""
        subprocess.run(["umount", self.top], check=True)
        with self.image.open("rb") as image:
            os.fsync(image)
            os.posix_fadvise(image.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self.mount()

    def tree(self, build: Callable[[Path, int], None], size: int, on_image: bool = True) -> Path:
        home = self.top if on_image else self.top.with_name("bench-plain")
        top = home / f"{build.__name__}-{size}"
        if not top.exists():
            partial = home / "partial"
            subprocess.run(["rm", "-rf", partial], check=True)
            partial.mkdir(parents=True)
            build(partial, size)
            partial.rename(top)
            os.sync()
        return top


def blockmgr(base: Path, files: int, content: bytes = b"") -> Path:
    top = base / f"blockmgr-{uuid.uuid4()}"
    sub_dirs = min(files, 64)
    for sub_dir in range(sub_dirs):
        folder = top / f"{sub_dir:02x}"
        folder.mkdir(parents=True)
        parent = os.open(folder, os.O_DIRECTORY)
        for number in range(sub_dir, files, sub_dirs):
            name = f"shuffle_{number % 7}_{number}_0.{('data', 'index', 'checksum.ADLER32')[number % 3]}"
            file = os.open(name, os.O_CREAT | os.O_WRONLY, 0o644, dir_fd=parent)
            os.write(file, content)
            os.close(file)
        os.close(parent)
    return top


def yarn(top: Path, files: int) -> None:
    """Block directories of 5,000 files, four to an application."""
    for number in range(files // 5000):
        blockmgr(top / f"usercache/user{number // 20}/appcache/application_1700000000000_{number // 4:04}", 5000)


def single(top: Path, files: int) -> None:
    blockmgr(top, files - 900)
    for _ in range(9):
        blockmgr(top, 100)


def small(top: Path, count: int) -> None:
    """What short jobs leave: for each, a block directory of two files and an empty `spark-*`."""
    for _ in range(count // 2):
        blockmgr(top, 2)
        (top / f"spark-{uuid.uuid4()}").mkdir()


def two_files(top: Path, count: int) -> None:
    for _ in range(count):
        blockmgr(top, 2)


def empty(top: Path, count: int) -> None:
    for number in range(count):
        (top / f"{('blockmgr', 'spark')[number % 2]}-{uuid.uuid4()}").mkdir()


def doomed(top: Path, files: int) -> None:
    for _ in range(4):
        blockmgr(top, files // 4, b"x" * 1000)


def chatter(size: int) -> bytes:
    return "".join(LOG_LINES.format(number) for number in range(size // len(LOG_LINES))).encode()


def start_lines(directory: Path) -> bytes:
    return (
        f"26/01/01 10:00:00 INFO DiskBlockManager: Created local directory at /mnt/mesos/sandbox/{directory.name}\n"
        "26/01/01 10:00:00 INFO BlockManager: Initialized BlockManager: BlockManagerId(1, host, 1, None)\n"
    ).encode()


def sandboxes(top: Path, count: int) -> None:
    """Mesos runs with 10 blocks and a 20 KiB log each."""
    before, after = chatter(4 << 10), chatter(16 << 10)
    for number in range(count):
        run = top / f"slaves/S0/frameworks/F-{number // 10:04}/executors/{number}/runs/{uuid.uuid4()}"
        directory = blockmgr(run, 10)
        (run / "stdout").touch()
        (run / "stderr").write_bytes(before + start_lines(directory) + after)


def logs_of(top: Path, mebibytes: int) -> None:
    """Ten sandboxes whose logs are this long. Past their first mebibyte they are holes, to spare the disk."""
    sandboxes(top, 10)
    for log in top.rglob("stderr"):
        blockmgr_dir = next(log.parent.glob("blockmgr-*"))
        log.write_bytes(start_lines(blockmgr_dir) + chatter(MIB))
        os.truncate(log, mebibytes * MIB)
    yarn(top, 50_000)


def one_log(top: Path, mebibytes: int) -> None:
    """An executor starts once in every mebibyte."""
    text = chatter(MIB)
    with (top / "stderr").open("wb") as log:
        for _ in range(mebibytes):
            log.write(start_lines(Path(f"blockmgr-{uuid.uuid4()}")) + text)


def shuffles(top: Path, mebibytes: int) -> None:
    """Map outputs of 4 MiB in 256 partitions, with Spark's default checksum."""
    data, step = random.Random(1).randbytes(4 * MIB), 16 << 10
    offsets = range(0, len(data) + 1, step)
    sums = [zlib.adler32(data[start : start + step]) for start in offsets[:-1]]
    parts = {"data": data, "index": struct.pack(">257q", *offsets), "checksum.ADLER32": struct.pack(">256q", *sums)}
    directory = top / f"blockmgr-{uuid.uuid4()}"
    for number in range(mebibytes // 4):
        for extension, content in parts.items():
            name, java_hash = f"shuffle_0_{number}_0.{extension}", 0
            for byte in name.encode():
                java_hash = (java_hash * 31 + byte + 2**31) % 2**32 - 2**31
            folder = directory / f"{abs(java_hash) % 64:02x}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
