"""A real ResourceManager and NodeManager, with Spark's YarnShuffleService."""

import shutil
from pathlib import Path

from node import CACHE, LEAVE_WHEN_IDLE, SERVICE, alive, get_json, kill, wait_for

RM = "http://127.0.0.1:8088"
ASK_RM = ("--yarn-rm", f"{RM}/?user.name=nobody")
SERVED = {("served", "registered")}


class Yarn:
    def __init__(self, node):
        self.node, self.conf = node, node.mkdir("hadoop-conf")
        settings = {
            "disks": node.dir / "data",
            "hadoop.tmp.dir": node.mkdir("hadoop"),
            "yarn.resourcemanager.hostname": "127.0.0.1",
            "yarn.resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler",
            "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
            "yarn.scheduler.minimum-allocation-mb": 128,
            "yarn.nodemanager.hostname": "127.0.0.1",
            "yarn.nodemanager.address": "127.0.0.1:8041",
            "yarn.nodemanager.local-dirs": "${disks}/0, ${disks}/1",
            "yarn.nodemanager.log-dirs": node.mkdir("userlogs"),
            "yarn.nodemanager.recovery.enabled": "true",
            "yarn.nodemanager.delete.debug-delay-sec": 86400,
            "yarn.nodemanager.vmem-check-enabled": "false",
            "yarn.nodemanager.pmem-check-enabled": "false",
            "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
            "yarn.nodemanager.aux-services": "spark_shuffle",
            "yarn.nodemanager.aux-services.spark_shuffle.class": "org.apache.spark.network.yarn.YarnShuffleService",
            "spark.shuffle.push.server.mergedShuffleFileManagerImpl": "org.apache.spark.network.shuffle.RemoteBlockPushResolver",
        }
        rows = "".join(f"<property><name>{k}</name><value>{v}</value></property>\n" for k, v in settings.items())
        (self.conf / "yarn-site.xml").write_text(f"<configuration>\n{rows}</configuration>\n")
        (self.conf / "log4j.properties").write_text(
            "log4j.rootLogger=INFO,c\nlog4j.appender.c=org.apache.log4j.ConsoleAppender\n"
            "log4j.appender.c.layout=org.apache.log4j.PatternLayout\n"
            "log4j.appender.c.layout.ConversionPattern=%d{ISO8601} %p %c: %m%n\n"
        )
        self.java_home = str(Path(shutil.which("java")).resolve().parent.parent)
        self.daemon("resourcemanager.ResourceManager")
        self.node_manager = self.start_node_manager()

    def daemon(self, main):
        command = ["java", *self.node.java_options.split(), "--add-opens=java.base/java.lang=ALL-UNNAMED"]
        # What the shuffle service needs of Spark. Its other jars would clash with Hadoop's.
        wanted = (
            "spark-network-",
            "spark-common-utils",
            "netty-",
            "metrics-core",
            "RoaringBitmap",
            "shims",
            "rocksdbjni",
        )
        jars = [
            jar
            for jar in (self.node.home / "jars").iterdir()
            if jar.name.startswith((*wanted, "commons-crypto", "scala-library"))
        ]
        classpath = ":".join(map(str, [self.conf, *jars, f"{CACHE}/yarn/*"]))
        command += ["-cp", classpath, f"org.apache.hadoop.yarn.server.{main}"]
        return self.node.start(main.split(".")[0], command, {"JAVA_HOME": self.java_home})

    def start_node_manager(self):
        process = self.daemon("nodemanager.NodeManager")
        wait_for(lambda: get_json("http://127.0.0.1:8042/ws/v1/node/info"), "the NodeManager")
        wait_for(lambda: get_json(f"{RM}/ws/v1/cluster/metrics").get("clusterMetrics", {}).get("activeNodes"), "a node")
        return process

    def submit(self, name, mode, conf):
        conf = {
            "spark.yarn.jars": f"local:{self.node.home}/jars/*",
            "spark.yarn.stagingDir": self.node.mkdir("staging"),
            "spark.yarn.maxAppAttempts": "1",
            "spark.executor.instances": "1",
            "spark.driver.memory": "512m",
            "spark.yarn.am.extraJavaOptions": self.node.java_options,
            "spark.driver.extraJavaOptions": self.node.java_options,
            "spark.yarn.scheduler.heartbeat.interval-ms": "500",
        } | conf
        env = {"HADOOP_CONF_DIR": str(self.conf), "JAVA_HOME": self.java_home}
        return self.node.submit(name, "yarn", conf, env=env, args=["--deploy-mode", mode])


def test_yarn(node_3):
    node = node_3
    yarn = Yarn(node)
    push = {"spark.shuffle.push.enabled": "true", "spark.serializer": "org.apache.spark.serializer.KryoSerializer"}
    push |= {"spark.shuffle.push.mergersMinStaticThreshold": "1", "spark.shuffle.push.finalize.timeout": "1s"}
    idle = yarn.submit("idle", "client", LEAVE_WHEN_IDLE | push | {"spark.executor.instances": "0"})
    finished = yarn.submit("finished", "cluster", SERVICE)
    for app in (idle, finished):
        app.do("shuffle")
    idle.wait_for_no_executors()
    needed = [path for jvm in idle.executors if jvm.has_shuffle() for path in jvm.block_dirs]
    needed += [path for disk in node.disks for path in disk.glob(f"usercache/*/appcache/{idle.id}/merge_manager*")]
    assert len({path.name.startswith("merge") for path in needed}) == 2

    # A killed container inside a live application.
    (container,) = finished.executors
    kill(container.process)
    assert node.verdicts(container.block_dirs, *ASK_RM) == SERVED
    rows = node.scan()
    assert {rows[path]["verdict"] for path in finished.driver.block_dirs} == {"in-use"}
    row = rows[container.block_dirs[0]]
    assert (row["layout"], row["user"], row["app_id"]) == ("yarn", "nobody", finished.id)
    assert row["container_id"].startswith("container_")
    # The live containers know its name, and once they are gone the ResourceManager still does.
    assert (row["app_name"], row["submitter"]) == ("finished", "nobody")
    records = node.sparkdirs("explain", container.block_dirs[0])["registrations"]
    assert any(record["source"].endswith("spark_shuffle/registeredExecutors.ldb") for record in records)
    found = {(row["purpose"], row["path"]) for row in node.sparkdirs("doctor")["discovered"]}
    assert found >= {("logs", str(node.dir / "userlogs")), *(("root", str(disk)) for disk in node.disks)}
    node.clean(*ASK_RM, "--also", keeping=needed + container.block_dirs + finished.driver.block_dirs)
    finished.assert_rereads(1)

    # A NodeManager that is down looks like none at all, and the application ends meanwhile.
    kill(yarn.node_manager)
    node.clean(keeping=needed + container.block_dirs)
    node.clean(*ASK_RM, keeping=needed + container.block_dirs)
    finished.do("stop")
    wait_for(lambda: not alive(finished.driver.process), "the driver to exit")
    finished.wait_for_no_executors()
    node.clean(keeping=needed + container.block_dirs)
    yarn.start_node_manager()
    wait_for(lambda: get_json(f"{RM}/ws/v1/cluster/apps/{finished.id}/state").get("state") == "FINISHED", "its end")

    # What `delete.debug-delay-sec` leaves behind, beside a running application with no containers.
    left = [path for disk in node.disks for path in disk.glob(f"usercache/*/appcache/{finished.id}")]
    assert len(left) == 2 and not container.is_gone_from_disk()
    node.mkdir("data/0/usercache/nobody/appcache/application_1700000000000_0001")
    scan = node.sparkdirs("scan", *node.roots, node.dir / "userlogs")
    assert ["--yarn-rm", RM] in [step["flags"][:2] for step in scan["next_steps"]]
    assert {row["kind"] for row in scan["leftovers"]} >= {"yarn-filecache", "yarn-logs"}
    actions = node.clean(*ASK_RM, keeping=needed)["actions"]
    assert {action["app_name"] for action in actions if action["app_id"] == finished.id} == {"finished"}
    assert container.is_gone_from_disk()
    node.clean(*ASK_RM, "--also", keeping=needed)
    assert not any(path.exists() for path in left)
    idle.assert_rereads(1)
