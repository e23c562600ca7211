"""`run` around real jobs, none of which logs at INFO."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml
from node import MASTER, PROJECT, QUICK_JVM, SPARK_3, SPARK_4, Node, descendants, job_jar, kill, wait_for

MIB = 1 << 20
JOB = """
import os, pathlib, time
from pyspark import SparkContext

spark, control = SparkContext(), pathlib.Path(os.environ["CONTROL"])
rows = spark.parallelize(range(int(os.environ["MIB"]) * 16), 4).map(lambda key: (key, os.urandom(65536))).partitionBy(4)
print("rows:", rows.count(), flush=True)
# Long enough to be sampled on a busy machine.
time.sleep(1)
(control / "ready").touch()
while not (control / "go").exists():
    time.sleep(0.05)
spark.stop()
"""


class Job:
    """A PySpark job that shuffles so many MiB and then waits, started by a line of shell."""

    def __init__(self, node, name, line, mib, java_options=None):
        self.dir, self.log = node.mkdir(name), node.dir / "logs" / f"{name}.txt"
        if not (node.dir / "sparkdirs").exists():
            shutil.copy(os.environ["SPARKDIRS"], node.dir / "sparkdirs")
        (self.dir / "job.py").write_text(JOB)
        (self.dir / "step.sh").write_text(line)
        env = {
            "PATH": f"{node.dir}:{node.home}/bin:{os.path.dirname(shutil.which('java'))}:/usr/bin:/bin",
            "CONTROL": str(self.dir),
            "MIB": str(mib),
            "TMPDIR": str(node.tmp),
            "GITHUB_STEP_SUMMARY": str(self.dir / "summary.md"),
            "SPARK_SUBMIT_OPTS": f"{java_options or node.java_options} -Dspark.ui.enabled=false",
        }
        # A runner's step starts with no signal ignored.
        node.start(name, ["env", "--default-signal", "bash", "-e", "step.sh"], env, cwd=self.dir, level="warn")
        self.process = node.processes[-1]

    def wait_until_ready(self):
        wait_for(lambda: (self.dir / "ready").exists() or self.process.poll() is not None, "the shuffle")
        assert self.process.poll() is None, self.log.read_text()

    def kill_its_jvm(self):
        kill(*[each for each in descendants(self.process.pid) if "java" in os.readlink(f"/proc/{each.pid}/exe")])

    def ends_with(self, status):
        (self.dir / "go").touch()
        assert self.process.wait(120) == status, self.log.read_text()

    def report(self):
        return json.loads(self.log.read_text().splitlines()[-1])


def the_manuals_step():
    steps = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (PROJECT / "docs/ci.md").read_text(), re.DOTALL)[1])
    return steps[0]["run"]


def shuffled_bytes(*folders):
    return sum(path.stat().st_blocks * 512 for top in folders for path in top.glob("**/blockmgr-*/*/shuffle_*"))


def broken_rules(report):
    return {violation["rule"] for violation in report["violations"]}


@pytest.mark.parametrize(
    ("case", "version", "mib", "status", "broken"),
    [
        ("passing", SPARK_4, 20, 0, set()),
        ("over budget", SPARK_3, 124, 1, {"sparkdirs.max-peak"}),
        ("killed", SPARK_4, 20, 137, {"sparkdirs.job", "sparkdirs.no-orphans"}),
        ("cancelled", SPARK_3, 20, 130, {"sparkdirs.job"}),
    ],
)
def test_the_manuals_step_as_it_is_written(case, version, mib, status, broken):
    with Node(version) as node:
        # With no `java.io.tmpdir` of its own, the JVM must leave nothing outside the fresh directory.
        in_tmp = set(Path("/tmp").iterdir())
        job = Job(node, "job", the_manuals_step(), mib, QUICK_JVM)
        job.wait_until_ready()
        assert shuffled_bytes(node.tmp) >= mib * MIB
        if case == "killed":
            job.kill_its_jvm()
        elif case == "cancelled":
            job.process.send_signal(signal.SIGINT)
            job.process.wait(120)
        job.ends_with(status)

        (suite,) = JUnitXml.fromfile(str(job.dir / "sparkdirs.xml"))
        assert {test.classname for test in suite if not test.is_passed} == broken
        summary = (job.dir / "summary.md").read_text()
        assert mib <= float(re.search(r"peaked at ([\d.]+) MiB", summary)[1]) < 2 * mib
        assert "| shuffle 0 |" in summary and f"rows: {mib * 16}" in job.log.read_text()
        assert not list(node.tmp.iterdir()) and not descendants(os.getpid())
        assert not [path for path in set(Path("/tmp").iterdir()) - in_tmp if path.name.startswith(("spark-", "lib"))]


def test_a_neighbour_that_starts_in_the_same_second_and_is_killed_does_not_count(node_3):
    submit = f"spark-submit --master local[1] --conf spark.local.dir={node_3.disks[0]} job.py"
    ours = Job(node_3, "ours", f"exec sparkdirs run --json {node_3.disks[0]} --max-peak 80M -- {submit}", 40)
    neighbour = Job(node_3, "neighbour", submit + "; true", 100)
    for job in (ours, neighbour):
        job.wait_until_ready()
    neighbour.kill_its_jvm()
    ours.ends_with(0)
    assert 40 * MIB <= ours.report()["peak"]["bytes"] < 80 * MIB
    assert shuffled_bytes(node_3.disks[0]) >= 100 * MIB


def test_scratch_outside_the_path_is_caught(node_4):
    line = f"exec sparkdirs run --json {node_4.disks[0]} -- spark-submit --master local[1] job.py"
    job = Job(node_4, "job", line, 4)
    job.wait_until_ready()
    (stray,) = node_4.tmp.glob("blockmgr-*")
    job.ends_with(1)
    assert [(found["rule"], found["path"]) for found in job.report()["violations"]] == [("under", str(stray))]


def test_a_directory_that_is_chosen_in_code_and_never_used_is_missed_aloud(node_3):
    code = f"pyspark.SparkContext(conf=pyspark.SparkConf().set('spark.local.dir', '{node_3.disks[1]}'))"
    (node_3.dir / "idle.py").write_text(f"import pyspark, time\nspark = {code}\ntime.sleep(8)")
    job = Job(node_3, "job", f"exec sparkdirs run --json {node_3.disks[0]} -- spark-submit ../idle.py", 0)
    job.ends_with(1)
    (violation,) = job.report()["violations"]
    assert violation["rule"] == "under" and "never found" in violation["message"]


def test_the_executors_that_a_worker_runs_for_the_job_count(node_3):
    node_3.master()
    node_3.worker(level="warn")
    submit = f"spark-submit --master {MASTER} --conf spark.local.dir={node_3.local_dirs} --conf spark.cores.max=1"
    submit += f" --conf 'spark.executor.extraJavaOptions={node_3.java_options}' job.py"
    job = Job(node_3, "job", f"exec sparkdirs run --json {node_3.dir / 'data'} --max-peak 10M -- {submit}", 20)
    job.wait_until_ready()
    shuffled = shuffled_bytes(*node_3.disks)
    job.ends_with(1)
    assert broken_rules(job.report()) == {"max-peak"}
    peak = job.report()["peak"]
    assert peak["bytes"] >= shuffled * 0.9 > 16 * MIB
    # The peak may come while the last of the four tasks still has its output in temporary files.
    assert peak["shuffles"][0]["bytes"] >= shuffled * 0.7


def test_in_cluster_mode_the_driver_is_not_sent_to_the_fresh_directory(node_3):
    node = node_3
    node.master()
    node.worker(level="warn")
    control = node.mkdir("control/wrapped")
    options = f"{QUICK_JVM} --add-opens=java.base/sun.nio.ch=ALL-UNNAMED"
    submit = f"spark-submit --master {MASTER} --deploy-mode cluster --conf spark.master.rest.enabled=false"
    submit += f" --conf spark.cores.max=1 --conf spark.local.dir={node.local_dirs}"
    submit += f" --driver-java-options '{options}' --class Job {job_jar(node.version)} {control}"
    job = Job(node, "job", f"exec sparkdirs run --json --max-peak 1G -- {submit}", 0)
    job.ends_with(1)
    (violation,) = job.report()["violations"]
    assert violation["rule"] == "max-peak" and "cluster mode" in violation["message"]

    wait_for((control / "0.answer").exists, "the driver")
    assert not list(node.tmp.glob("sparkdirs-run-*"))
    assert any(node.disks[0].glob("blockmgr-*"))
