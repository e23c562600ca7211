"""Real executors in Mesos-shaped sandboxes. No Mesos build is to be had, so the test plays the agent."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

from node import SERVICE, job_jar, kill, wait_for

FRAMEWORK = "5d2a6f0e-4c1b-4e57-9a36-0b7c8d9e1f20-0007"
DRIVER_PORT = 7100
OPENED_PACKAGES = ["sun.nio.ch", "java.nio", "java.lang", "java.lang.invoke", "java.util"]


def launch_executor(node, app, number, conf=None):
    """The driver takes any executor that calls in, so it needs no Worker."""
    sandbox = node.mkdir(f"mesos/slaves/agent-S0/frameworks/{FRAMEWORK}/executors/{number}/runs/{uuid.uuid4()}")
    sandbox.with_name("latest").symlink_to(sandbox)
    opens = "".join(f" --add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES)
    env = {
        "MESOS_SANDBOX": str(sandbox),
        "SPARK_EXECUTOR_OPTS": node.java_options + opens,
        "SPARK_EXECUTOR_MEMORY": "512m",
    }
    command = [node.home / "bin/spark-class", "org.apache.spark.executor.CoarseGrainedExecutorBackend"]
    command += ["--driver-url", f"spark://CoarseGrainedScheduler@127.0.0.1:{DRIVER_PORT}", "--executor-id", number]
    command += ["--hostname", "127.0.0.1", "--cores", 1, "--app-id", app.id]
    process = node.start("executor", command, env | (conf or {}), cwd=sandbox, log=sandbox / "stderr")
    return sandbox, wait_for(
        lambda: next((jvm for jvm in app.executors if jvm.process == process), None), "the executor"
    )


def driver(node, conf=None):
    node.master()
    node.roots.append(node.mkdir("mesos"))
    return node.submit("app", conf={"spark.driver.port": DRIVER_PORT, "spark.driver.host": "127.0.0.1"} | (conf or {}))


def test_an_executor_in_a_sandbox_alive_and_then_killed(node):
    app = driver(node)
    # Spark 4 has dropped Mesos, and no longer looks for the sandbox itself.
    sandbox, executor = launch_executor(node, app, 0, {} if node.version < "4" else {"SPARK_LOCAL_DIRS": "."})
    app.do("shuffle")
    (blocks,) = executor.block_dirs
    assert blocks.parent == sandbox
    node.age()

    row = node.scan()[blocks]
    assert (row["verdict"], row["layout"], row["app_id"], row["pid"]) == (
        "in-use",
        "mesos",
        FRAMEWORK,
        executor.process.pid,
    )
    events = node.sparkdirs("logs", sandbox)["events"]
    assert {"event": "created", "path": str(blocks), "status": "present"}.items() <= events[0].items()
    cache = next(sandbox.glob("spark-*/*_cache"))
    assert node.sparkdirs("explain", cache)["caches"][0]["url"].endswith(job_jar(node.version).name)
    node.clean(keeping=[blocks, cache])
    app.assert_rereads(1)

    kill(executor.process)
    assert node.verdicts([blocks, cache.parent]) == {("orphan", "sandbox-dead")}
    # Re-reading may have made a sub-directory, and this clean has the default --min-age.
    node.age()
    node.sparkdirs("clean", "--delete", sandbox)
    assert not blocks.exists(), node.sparkdirs("scan", sandbox)["directories"]
    assert (sandbox / "stderr").exists()


def test_the_mesos_shuffle_service_holds_until_the_master_ends_the_framework(node_3):
    node = node_3
    node.shuffle_service("mesos.MesosExternalShuffleService")
    app = driver(node, SERVICE)
    _, executor = launch_executor(node, app, 0)
    app.do("shuffle")
    kill(executor.process)
    assert {path.parent for path in executor.block_dirs} == set(node.disks)

    state = {"pid": "master@127.0.0.1:5050", "leader": "master@127.0.0.1:5050", "flags": {}}
    state |= {"frameworks": [{"id": app.id}], "completed_frameworks": []}

    class Master(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/master/state" else 404)
            self.end_headers()
            self.wfile.write(json.dumps(state).encode())

    with HTTPServer(("127.0.0.1", 0), Master) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        ask = ("--mesos-master", f"http://127.0.0.1:{server.server_port}")
        assert node.verdicts(executor.block_dirs, *ask) == {("served", "registered")}
        node.clean(*ask, keeping=executor.block_dirs)
        _, successor = launch_executor(node, app, 1)
        app.assert_rereads(1)

        kill(successor.process, app.process)
        node.clean(keeping=executor.block_dirs)
        state["completed_frameworks"], state["frameworks"] = state["frameworks"], []
        node.clean(*ask)
        assert executor.is_gone_from_disk()
        server.shutdown()
