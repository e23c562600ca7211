"""A bad night on real Spark. Whoever pastes what the first screen says gets the disk healthy, and loses nothing.

With SPARKDIRS_PICTURE=FILE, the night on YARN is saved there, as for the README.
"""

import glob
import os
import subprocess
from pathlib import Path

import pytest
from node import MASTER, SPARK_3, SPARK_4, alive, get_json, kill, wait_for
from operator_shell import COLUMNS, Shell, commands_on, draw, plain
from small_disk import CHECKER, DISK, MIB, ON_THE_DISK, SCRATCH, node_on_a_small_disk, percent_used
from yarn import RM, Yarn

EVENTS = DISK / "spark-events"
QUERY = (
    "SELECT max(s) FROM (SELECT /*+ REPARTITION(2) */ sha2(cast(id AS string), 256) s FROM range({0}, {0} + 100000));"
)


def run_away(app, percent):
    app.send(f"run-away {DISK} {percent}")
    wait_for(lambda: percent_used() >= percent, f"{percent}% of the disk")


class ThriftServer:
    def __init__(self, node):
        # With so small a young generation a query's objects grow old, as they do in a server that has run for days.
        options = f"{node.java_options} -Xms1g -Xmn16m -XX:MaxTenuringThreshold=0 -XX:MetaspaceSize=512m"
        command = [node.home / "bin/spark-submit", "--master", "local[1]", "--name", "sql-server"]
        command += ["--conf", f"spark.local.dir={SCRATCH}", "--conf", "spark.ui.enabled=false"]
        command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"]
        env = {"SPARK_SUBMIT_OPTS": options, "SPARK_USER": "hive", "HIVE_SERVER2_THRIFT_BIND_HOST": "127.0.0.1"}
        self.node, self.process = node, node.start("sql-server", command, env)
        wait_for(lambda: ":2710 00000000:0000 0A" in Path("/proc/net/tcp").read_text(), "port 10000", 180)

    def ask(self, queries):
        script, answers = self.node.dir / "queries.sql", self.node.dir / "answers"
        script.write_text("".join(f"{QUERY.format(number)}\n" for number in range(queries)))
        answers.unlink(missing_ok=True)
        url = "jdbc:hive2://127.0.0.1:10000"
        client = self.node.start("beeline", [self.node.home / "bin/beeline", "-u", url, "-f", script], log=answers)
        wait_for(lambda: not alive(client), "the queries", 300)
        assert answers.read_text().count("1 row selected") == queries, answers.read_text()[-3000:]


@pytest.mark.parametrize(
    ("version", "manager", "stop"),
    [(SPARK_3, "yarn", "yarn application -kill"), (SPARK_3, "standalone", "curl"), (SPARK_4, "standalone", "kill")],
)
def test_the_first_screen_gets_the_disk_healthy(version, manager, stop):
    with node_on_a_small_disk(version) as node:
        shell = Shell(node)
        EVENTS.mkdir()
        for number in range(12):
            (EVENTS / f"application_1700000000000_{number:04}").write_bytes(bytes(6 * MIB))
        subprocess.run(["find", EVENTS, "-exec", "touch", "-d", "yesterday", "{}", "+"], check=True)
        for name, percent in [("train-ranker", 22), ("nightly-etl", 30)]:
            killed = node.submit(name, "local[1]")
            run_away(killed, percent)
            kill(killed.process)
        if manager == "yarn":
            # It must not look again before we have, or it ends the runaway itself, and all else on the node.
            yarn = Yarn(node, ON_THE_DISK | {f"{CHECKER}.interval-ms": 3_600_000})
            shell.provide("yarn", f'exec {yarn.client} "$@"')
        else:
            node.master()
            node.worker()
        server = ThriftServer(node)
        server.ask(30)
        if manager == "yarn":
            runaway = yarn.submit("nightly-join", "client", {})
        else:
            runaway = node.submit("nightly-join", MASTER, env={"SPARK_USER": "etl"})
        runaway.do("shuffle")
        run_away(runaway, 96)

        screen = shell.screen(f"sparkdirs {SCRATCH}")
        lines, words = plain(screen), " ".join(" ".join(plain(screen)).split())
        print(*lines, sep="\n")
        assert sum(max(1, -(-len(line) // COLUMNS)) for line in lines) <= 22
        assert lines[0].startswith(("/mnt is 96% full", "/mnt is 97% full"))
        assert ("YARN stops using it at 90%" in words) == (manager == "yarn")
        for cause in ["sql-server (hive)", "shuffles, last written", "spills of stage", "dead scratch", "event logs"]:
            assert cause in words
        if manager == "yarn" and (file := os.environ.get("SPARKDIRS_PICTURE")):
            draw([f"# sparkdirs {SCRATCH}", *screen], "sparkdirs at a full disk, beside real Spark 3.5 on YARN", file)

        commands = commands_on(screen)
        assert sum(command.startswith(stop) for command in commands) == 1
        for command in commands:
            shell.paste(command)
        wait_for(lambda: not alive(runaway.executors[0].process), "the runaway to end")
        wait_for(lambda: len(glob.glob(f"{SCRATCH}/blockmgr-*/*/shuffle_*.data")) < 5, "the server's shuffles to go")
        # YARN may kill the runaway before it has tidied up.
        wait_for(lambda: percent_used() < 60, "the disk to be healthy", 60)
        print(f"{percent_used():.0f}% full after {len(commands)} commands")
        assert len(list(EVENTS.iterdir())) == 12
        server.ask(1)


def test_what_must_go_is_what_a_real_node_manager_wants():
    with node_on_a_small_disk(SPARK_3) as node:
        Yarn(node, ON_THE_DISK | {f"{CHECKER}.interval-ms": 500, "yarn.nodemanager.health-checker.interval-ms": 500})

        def state():
            (only,) = get_json(f"{RM}/ws/v1/cluster/nodes")["nodes"]["node"]
            return only["state"], only["healthReport"]

        data = DISK / "data"
        subprocess.run(["fallocate", "-l", "570m", data], check=True)
        wait_for(lambda: state()[0] == "UNHEALTHY", "the node to be unhealthy")
        said = node.sparkdirs("explain", state()[1])
        assert (said["trouble"], said["places"][0]["path"]) == ("yarn-health", str(SCRATCH))
        assert str(data) in said["disk"]["causes"][0]["text"]

        enough = data.stat().st_size - said["disk"]["must_go_bytes"]
        os.truncate(data, enough + MIB)
        with pytest.raises(AssertionError, match="timed out"):
            wait_for(lambda: state()[0] == "RUNNING", "a node that is still over its limit", 4)
        os.truncate(data, enough - MIB)
        wait_for(lambda: state()[0] == "RUNNING", "the node to come back")
