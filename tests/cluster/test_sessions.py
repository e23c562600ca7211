"""Everything that a killed session leaves is listed, is kept while the session lives, and goes afterwards."""

import subprocess
from pathlib import Path

from node import USER, descendants, files_in, kill, wait_for
from notebook import Notebook

EVERY_KIND = "--also=native-lib,temp-checkpoint,hive-session"
STREAM = """
spark.conf.set("spark.sql.streaming.stateStore.providerClass",
               "org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider")
counts = spark.readStream.format("rate").load().selectExpr("value % 5 AS k").groupBy("k").count()
query = counts.writeStream.outputMode("complete").format("memory").queryName("m").trigger(processingTime="1 hour").start()
while not query.recentProgress:
    time.sleep(0.1)
"""


def assert_all_is_accounted_for(node, process, kinds):
    def on_disk():
        return files_in(node.roots) - set(node.roots)

    scan = node.sparkdirs("scan", *node.roots)
    listed = [Path(row["path"]) for row in scan["directories"] + scan["leftovers"]]
    assert {row["kind"] for row in scan["leftovers"]} >= kinds
    # Hive keeps two folders above its sessions' logs, and uses them again.
    shared = {node.tmp / USER.pw_name, node.tmp / USER.pw_name / "operation_logs"}
    assert not {path for path in on_disk() - shared if not any(map(path.is_relative_to, listed))}

    assert node.clean(EVERY_KIND, keeping=listed)["actions"] == []
    kill(*descendants(process.pid), process)
    node.clean(EVERY_KIND)
    assert on_disk() <= shared


def start_server(node, main, port, *args):
    command = [node.home / "bin/spark-submit", "--master", "local[1]", "--conf", f"spark.local.dir={node.local_dirs}"]
    process = node.start("server", [*command, "--class", f"org.apache.spark.sql.{main}", "--name", "server", *args])
    wait_for(lambda: f":{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text(), f"port {port}")
    return process


def test_a_streaming_query(node):
    notebook = Notebook(node, "stream")
    notebook.run(STREAM)
    assert_all_is_accounted_for(node, notebook.process, {"temp-checkpoint", "native-lib"})


def test_the_thrift_server_with_hive(node):
    bind = ["--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1"]
    server = start_server(node, "hive.thriftserver.HiveThriftServer2", 10000, *bind)
    sql = (
        "create table t(a int) stored as textfile; insert into t values (1), (2); select a, count(*) from t group by a;"
    )
    beeline = [
        "java",
        f"-Duser.home={node.mkdir('client')}",
        "-cp",
        f"{node.home}/jars/*",
        "org.apache.hive.beeline.BeeLine",
    ]
    subprocess.run([*beeline, "-u", "jdbc:hive2://127.0.0.1:10000", "-e", sql], check=True, capture_output=True)
    assert_all_is_accounted_for(node, server, {"hive-session"})


def test_the_connect_server(node_4):
    server = start_server(node_4, "connect.service.SparkConnectServer", 15002)
    (application,) = [row for row in node_4.sparkdirs("scan", *node_4.roots)["applications"] if row["command"]]
    assert (application["app_name"], application["pid"]) == ("server", server.pid)
    assert_all_is_accounted_for(node_4, server, set())
