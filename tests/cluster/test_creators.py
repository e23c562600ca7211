"""Telling a live JVM's scratch from a dead one's, with no shuffle service."""

import shutil

from node import alive, files_in, kill, wait_for


def test_the_middle_one_of_three_quiet_drivers_is_reclaimed(node):
    apps = []
    for name in ("first", "middle", "last"):
        apps.append(app := node.submit(name, "local[1]", level="warn"))
        app.do("cache")
        app.do("shuffle")
    first, middle, last = apps
    dead = middle.driver
    kill(dead.process)
    node.age()
    live = first.driver.dirs + last.driver.dirs
    before = files_in(live)

    assert node.verdicts(first.driver.block_dirs + last.driver.block_dirs) == {("in-use", "born-together")}
    node.sparkdirs("clean", "--delete", *node.roots)

    assert dead.is_gone_from_disk()
    assert files_in(live) == before
    first.assert_rereads(2)
    last.assert_rereads(2)

    libraries = [row for row in node.sparkdirs("scan", node.tmp)["leftovers"] if row["kind"] == "native-lib"]
    assert {row["pid"] for row in libraries if row["verdict"] == "in-use"} == {first.process.pid, last.process.pid}
    assert not [w for w in node.sparkdirs("doctor", *node.roots)["warnings"] if w["code"] == "vanished"]
    for path in first.driver.block_dirs:
        shutil.rmtree(path)
    warnings = [w["path"] for w in node.sparkdirs("doctor", *node.roots)["warnings"] if w["code"] == "vanished"]
    assert warnings == [f"/proc/{first.process.pid}"]

    kill(first.process, last.process)
    node.clean("--also")
    assert files_in(node.roots) == set(node.roots)


def test_standalone_executors_and_workers(node):
    node.master()
    worker = node.worker()
    app = node.submit("app", conf={"spark.cores.max": "2"})
    wait_for(lambda: len(app.executors) == 2, "two executors")
    app.do("shuffle")
    dead, sibling = app.executors
    kill(dead.process)
    worker_roots = [path.parent.parent for path in sibling.block_dirs]

    row = node.scan()[dead.block_dirs[0]]
    assert (row["verdict"], row["layout"], row["app_id"]) == ("orphan", "standalone", app.id)
    assert row["executor_id"] == dead.executor_id
    told = node.sparkdirs("explain", dead.block_dirs[0])["origins"][0]
    assert told["log"] == str(node.work / app.id / dead.executor_id / "stderr")
    assert "Created local directory" in told["text"]
    cache = next(path for root in sibling.dirs for path in root.glob("*_cache"))
    assert node.sparkdirs("explain", cache)["caches"][0]["url"].endswith(f"/jars/job-{node.version}.jar")
    found = {(row["purpose"], row["path"]) for row in node.sparkdirs("doctor")["discovered"]}
    assert found >= {("logs", str(node.work)), *(("root", str(disk)) for disk in node.disks)}

    node.clean(keeping=sibling.dirs + app.driver.dirs)
    assert dead.is_gone_from_disk()
    assert app.do("read").startswith("1200 ")

    app.do("stop")
    wait_for(lambda: not alive(app.process) and not any(any(root.iterdir()) for root in worker_roots), "empty roots")
    node.age()
    node.clean(keeping=worker_roots)
    node.clean("--also", node.work, keeping=worker_roots)
    assert {path.name for path in (node.work / app.id).glob("*/*")} == {"stdout", "stderr"}
    node.clean("--also", "--keep-logs", "0", node.work, keeping=worker_roots)
    assert not (node.work / app.id).exists()

    kill(worker)
    node.clean()
    assert not any(root.exists() for root in worker_roots)


def test_a_driver_that_a_worker_launched_pins_nothing_of_a_later_job(node):
    node.master()
    node.worker()
    options = f"{node.java_options} --add-opens=java.base/sun.nio.ch=ALL-UNNAMED"
    conf = {"spark.driver.memory": "1g", "spark.driver.extraJavaOptions": options}
    conf |= {"spark.master.rest.enabled": "false"}
    wrapped = node.submit("wrapped", conf=conf, level="warn", args=["--deploy-mode", "cluster"])
    wait_for(lambda: not alive(wrapped.process) and (wrapped.control / "0.answer").exists(), "the driver")
    wrapped.process = wrapped.driver.process
    wrapped.do("shuffle")
    later = node.submit("later", "local[1]", level="warn")
    later.do("shuffle")
    dead = later.driver
    kill(dead.process)

    node.clean(keeping=wrapped.driver.dirs + wrapped.executors[0].dirs)
    assert dead.is_gone_from_disk()
    wrapped.assert_rereads(1)
