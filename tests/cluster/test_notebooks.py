"""A quiet notebook keeps all that is its own, and pins nothing that is dead."""

import os
import subprocess
import time
import zipfile
from pathlib import Path

from cleaners import scratch
from node import USER, descendants, files_in, kill
from notebook import Notebook

SHUFFLE = "rows = spark.range(0, 1200, 1, 2).repartition(2); rows.collect()"
REREAD = "answer = len(rows.collect())"
# As the RAPIDS plugin does for its spills.
SECOND_BLOCK_MANAGER = """
import uuid
package = spark._jvm.org.apache.spark
second = package.storage.DiskBlockManager(package.SparkEnv.get().conf(), True, False)
answer = second.getFile(f"temp_local_{uuid.uuid4()}").getPath()
"""


def with_shuffle(block_dirs):
    """Any other may be a plugin's second block directory in an older JVM."""
    found = [path for path in block_dirs if any(path.glob("*/shuffle_*"))]
    assert found
    return found


def test_all_but_the_temporary_folders_of_a_killed_job_go_beside_an_older_notebook(node):
    archive = node.dir / "environment.zip"
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("library.so", os.urandom(1 << 20))
    notebook = Notebook(node, "notebook")
    notebook.run(SHUFFLE)
    live = list(scratch(node))
    job = Notebook(node, "job")
    job.run(f"spark.sparkContext.addArchive('{archive}'); {SHUFFLE}")
    job.kill()
    dead = set(scratch(node)) - set(live)
    shuffled = with_shuffle(dead)

    node.clean(keeping=live)
    # The notebook can make a temporary folder at any time, so only a stamp could show that these are not its own.
    # An empty root looks like one.
    left = [path for path in dead if path.exists() and not path.name.startswith("blockmgr-") and any(path.iterdir())]
    assert {path.parent for path in left} == {node.tmp}
    assert not any(path.exists() for path in shuffled)
    assert notebook.run(REREAD) == 1200
    notebook.kill()
    node.clean()
    assert not scratch(node)


def test_a_plugins_second_block_manager_keeps_its_spills(node_3):
    node = node_3
    notebook = Notebook(node, "notebook")
    time.sleep(2)
    spill = Path(notebook.run(SECOND_BLOCK_MANAGER))
    spill.write_bytes(b"spill")
    job = Notebook(node, "job")
    job.run(SHUFFLE)
    dead = with_shuffle(job.block_dirs)
    job.kill()

    node.clean(keeping=[spill.parent.parent])
    assert not any(path.exists() for path in dead)


def test_a_python_that_outlives_its_jvm_keeps_what_it_shipped(node_3):
    node = node_3
    module = node.dir / "shipped.py"
    module.write_text("VALUE = 42")
    notebook = Notebook(node, "notebook")
    notebook.run(f"spark.sparkContext.addPyFile('{module}'); {SHUFFLE}")
    blocks = notebook.block_dirs
    kill(*descendants(notebook.process.pid))

    node.clean()
    assert not any(path.exists() for path in blocks)
    assert notebook.run("import shipped; answer = shipped.VALUE") == 42
    notebook.kill()
    node.clean()
    assert not scratch(node)


def test_a_new_session_and_a_missing_perf_data_file_pin_nothing(node_3):
    node = node_3
    notebook = Notebook(node, "notebook", "-XX:-UsePerfData")
    roots = [path for disk in node.disks for path in disk.glob("spark-*")]
    before = Notebook(node, "before")
    dead = before.block_dirs
    before.kill()
    notebook.run("spark.stop()")
    assert {verdict for verdict, _ in node.verdicts(roots)} == {"unknown"}
    assert not [name for disk in node.disks for name in os.listxattr(disk)], "a stopping context is no service"
    notebook.run(f"spark = session(); {SHUFFLE}")
    after = Notebook(node, "after")
    after.run(SHUFFLE)
    dead += with_shuffle(after.block_dirs)
    after.kill()

    node.clean(keeping=roots + notebook.block_dirs)
    assert not {path: row["reasons"] for path, row in node.scan().items() if path in dead}
    assert notebook.run(REREAD) == 1200


def test_a_local_dir_that_is_moved_to_another_disk_stays_its_notebooks(node_3):
    node = node_3
    notebook = Notebook(node, "notebook")
    notebook.run(SHUFFLE)
    old, new = node.disks[0], node.mkdir("data/other") / "0"
    # This is what mv does between two filesystems.
    subprocess.run(["cp", "-a", old, new], check=True)
    subprocess.run(["rm", "-r", old], check=True)
    old.symlink_to(new)
    moved = list(new.iterdir())
    assert all(path.stat().st_uid == USER.pw_uid for path in moved)

    node.clean(keeping=moved + notebook.block_dirs)
    assert notebook.run(REREAD) == 1200
    notebook.kill()
    node.clean()
    assert files_in([new]) == {new}


def test_a_log_that_is_appended_to_holds_only_the_running_jobs_directories(node_3):
    node = node_3
    earlier = node.submit("earlier", "local[1]")
    earlier.do("shuffle")
    dead = earlier.driver
    kill(dead.process)
    earlier.log.rename(earlier.log.with_name("again.txt"))
    again = node.submit("again", "local[1]")
    again.do("shuffle")
    assert str(dead.block_dirs[0]) in again.log.read_text()

    node.clean(keeping=again.driver.dirs)
    assert dead.is_gone_from_disk()
    again.assert_rereads(1)
