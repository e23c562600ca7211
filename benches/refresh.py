"""What one refresh of `top` costs, beside a job that writes."""

import contextlib
import os
import pty
import subprocess
import termios
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

INTERVAL = 2
# One in three is a survey, which also lists the roots and gathers the evidence.
REFRESHES = 6
FILES_PER_SECOND = 64


@contextlib.contextmanager
def job_writing(block_dir: Path) -> Iterator[None]:
    """Commits map outputs to each of the 64 sub-directories in turn, and appends to an open spill."""
    done, written = threading.Event(), [block_dir / f"00/temp_local_{uuid.uuid4()}"]

    def write() -> None:
        with written[0].open("wb", buffering=0) as spill:
            while not done.wait(1 / FILES_PER_SECOND):
                written.append(block_dir / f"{len(written) % 64:02x}/shuffle_99_{len(written)}_0.data")
                written[-1].write_bytes(bytes(4096))
                spill.write(bytes(4096))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()
        for path in written:
            path.unlink()


@contextlib.contextmanager
def on_a_terminal(command: Sequence[str | Path]) -> Iterator[int]:
    """Gives the pid, once the screen shows a rate."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    has_a_rate = threading.Event()

    def read() -> None:
        with contextlib.suppress(OSError):
            while output := os.read(ours, 1 << 16):
                if b"B/s" in output:
                    has_a_rate.set()

    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment, start_new_session=True) as top:
        os.close(theirs)
        threading.Thread(target=read).start()
        try:
            assert has_a_rate.wait(60), "top showed no rate"
            time.sleep(2 * INTERVAL)
            yield top.pid
        finally:
            top.terminate()


def cpu_seconds(pid: int) -> float:
    """With those of its threads that have ended."""
    assert Path(f"/proc/{pid}/exe").exists(), "top has ended"
    return time.clock_gettime((~pid << 3) | 2)


def seconds_for_one(pid: int) -> float:
    """In CPU time, with drawing and everything else that `top` does meanwhile."""
    before = cpu_seconds(pid)
    time.sleep(REFRESHES * INTERVAL)
    return (cpu_seconds(pid) - before) / REFRESHES


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
