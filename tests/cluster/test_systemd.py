"""The package's timer and service, under a real systemd."""

from pathlib import Path

from machine import Machine
from node import files_in, kill, newest_package, wait_for
from watcher import json_lines

DELETING_WATCH = "[Service]\nExecStart=\nExecStart=/usr/bin/sparkdirs watch --delete --discover\n"


def start_together(node, *names):
    """They log nothing, so only their stamps can tell them apart."""
    apps = [node.submit(name, "local[1]", level="warn") for name in names]
    for app in apps:
        app.do("shuffle")
    return apps


def assert_is_reclaimed(machine, app, proof):
    def journalled():
        return [line for line in json_lines(machine.journal) if Path(line["path"]) in driver.block_dirs]

    driver = app.driver
    kill(driver.process)
    wait_for(lambda: len(journalled()) == len(driver.block_dirs), "the journal", 30)
    assert {(line["result"], line["proof"][0]["code"]) for line in journalled()} == {("done", proof)}
    assert driver.is_gone_from_disk()


def test_the_timer_and_the_watch_service_reclaim_a_killed_job_beside_a_live_one(node_3):
    with Machine(node_3) as machine:
        machine.install(newest_package())
        assert not list(machine.root.glob("etc/systemd/system/*.wants/sparkdirs*"))
        machine.configure("events = '/var/log/sparkdirs-events.jsonl'\n")
        machine.run("systemctl", "enable", "--now", "sparkdirs-watch.service")
        machine.enable_a_quick_timer()

        def log_of_watch():
            return machine.run("journalctl", "--unit=sparkdirs-watch")

        def starts_of_watch():
            return log_of_watch().count("watching 3 roots")

        wait_for(starts_of_watch, "watch")
        survivor, first, second = start_together(node_3, "survivor", "first", "second")
        live = files_in(survivor.driver.dirs)
        assert_is_reclaimed(machine, first, "maker-dead")
        assert machine.run("systemctl", "show", "--value", "--property=Result", "sparkdirs.service") == "success\n"
        story = machine.run("sparkdirs", "explain", first.driver.block_dirs[0])
        assert "sparkdirs" in story and "first" in story, story

        # As the manual says to make the service delete.
        machine.run("systemctl", "disable", "--now", "sparkdirs.timer")
        machine.override("sparkdirs-watch.service", DELETING_WATCH)
        machine.run("systemctl", "restart", "sparkdirs-watch.service")
        wait_for(lambda: starts_of_watch() == 2, "the new watch")
        assert_is_reclaimed(machine, second, "maker-dead")
        assert not {path for path in live if not path.exists()}
        survivor.assert_rereads(1)

        # The guard's steps work with the lines that the unit gives for them, and it says which are missing.
        machine.configure("events = '/var/log/sparkdirs-events.jsonl'\napp-limit = '1M'\nmay = ['collect', 'stop']\n")
        wait_for(lambda: "CapabilityBoundingSet=CAP_SETUID CAP_SETGID CAP_KILL" in log_of_watch(), "its advice")
        unit = (machine.root / "usr/lib/systemd/system/sparkdirs-watch.service").read_text()
        lines = [line[1:] for line in unit.splitlines(keepends=True) if line.startswith("#CapabilityBoundingSet")]
        machine.override("sparkdirs-watch.service", DELETING_WATCH + "".join(lines))
        machine.run("systemctl", "restart", "sparkdirs-watch.service")
        wait_for(lambda: "the guard stopped survivor" in log_of_watch(), "the stop")
        assert "collected garbage" in log_of_watch()
        machine.run("systemctl", "stop", "sparkdirs-watch.service")
        assert machine.run("systemctl", "show", "--value", "--property=Result", "sparkdirs-watch") == "success\n"
