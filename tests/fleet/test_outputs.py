"""What sparkdirs writes, read by the real consumers."""

import json
import os
import re
import shutil
import socket
import subprocess
import textwrap
import time
import urllib.request
import uuid
from pathlib import Path

import jsonschema
import pytest
import yaml
from conftest import BINARY, PROJECT, events_in, old_blockmgr, run, sparkdirs, wait_for, watching
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from night import record_a_night

HOSTILE = os.fsdecode(b'<a href="x">&\\ \n\x1b[2J\xff]]>')


def assert_fits(name, text):
    schema = json.loads((PROJECT / f"docs/schemas/{name}.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    # A field that the schema does not know of would otherwise pass.
    for definition in [schema, *schema["$defs"].values()]:
        definition |= {"additionalProperties": False} if "properties" in definition else {}
    jsonschema.validate(json.loads(text), schema)


def test_every_output_fits_its_schema(folder):
    assert_fits("scan", run(BINARY, "demo", "--json", "--keep", env=os.environ | {"TMPDIR": str(folder)}))
    old_blockmgr(folder / HOSTILE)
    served = next(folder.glob("*/usercache/*/appcache/*_0043/blockmgr-*"))
    block, journal = next(served.glob("*/*.data")), folder / "journal"
    for command, args, status in [
        ("scan", [folder, "/no/such/root"], 3),
        ("top", ["--once", "--interval=100ms", folder, "/no/such/root"], 3),
        ("du", ["-a", folder], 0),
        ("du", ["--by=shuffle", folder], 0),
        ("explain", [block, "--log", folder], 0),
        ("logs", [folder], 0),
        ("check", [folder, "--deep", "--no-orphans"], 1),
        ("metrics", [folder], 0),
        ("doctor", [folder], 0),
        ("clean", [folder], 0),
        ("clean", [folder, "--delete", "--until-free=100%", "--journal", journal], 1),
    ]:
        assert_fits(command, sparkdirs(command, "--json", *args, status=status))
    assert_fits("explain-error", sparkdirs("explain", "--json", f"No space left on device: {folder}", folder))
    # Its dates were set back, so it was kept as a copy.
    os.removexattr(folder / HOSTILE, "user.sparkdirs.keep.copies")
    sparkdirs("clean", folder / HOSTILE, "--delete", "--journal", journal)
    lines = journal.read_text().splitlines()
    assert len(lines) == 3
    for line in lines:
        assert_fits("journal", line)
    (folder / "scan.json").write_text(sparkdirs("scan", "--json", folder))
    assert_fits("report", sparkdirs("report", "--json", folder / "scan.json", journal, "/no/such/file", status=3))
    copy = ["cp", "-a", served, folder / f"blockmgr-{uuid.uuid4()}"]
    assert_fits("run", sparkdirs("run", "--json", folder, "--", *copy, status=1))


def test_the_events_and_what_is_stamped_fit_their_schemas(folder):
    events, root = folder / "events", folder / "root"
    with watching(BINARY, "watch", "--config=/dev/null", root, "--events", events):
        kept, removed = old_blockmgr(root / HOSTILE), old_blockmgr(root)
        wait_for(lambda: len(events_in(events, "made")) == 2)
        shutil.rmtree(removed)
        wait_for(lambda: events_in(events, "removed"))
    for line in events.read_text().splitlines():
        assert_fits("events", line)
    told = sparkdirs("explain", "--json", kept, "--events", events)
    assert json.loads(told)["story"] and json.loads(told)["directory"]["maker"]
    assert_fits("explain", told)


def test_the_guards_events_fit_their_schema(folder):
    events, root = folder / "events", folder / "root"
    root.mkdir()
    with watching(BINARY, "watch", "--config=/dev/null", root, "--events", events, "--keep-free=99.9%", "--delete"):
        wait_for(lambda: events_in(events, "guard"))
    assert [line["event"] for line in events_in(events, "low-space", "guard")] == ["low-space", "guard"]
    for line in events.read_text().splitlines():
        assert_fits("events", line)
    assert_fits("report", sparkdirs("report", "--json", events))


def test_the_history_and_what_is_told_of_it_fit_their_schemas(folder):
    record_a_night(folder)
    events = folder / "fleet/events.jsonl"
    assert all(events_in(events, kind) for kind in ["usage", "watched", "shortage", "would-delete", "came-back"])
    for line in events.read_text().splitlines():
        assert_fits("events", line)
    assert_fits("report", sparkdirs("report", "--json", folder / "fleet"))
    told = sparkdirs("explain", "--json", "nightly-join", folder / "disk", "--events", events)
    assert json.loads(told)["runs"] and json.loads(told)["shortages"]
    assert_fits("explain-application", told)


def test_a_junit_parser_reads_hostile_names_as_text(folder):
    old_blockmgr(folder / HOSTILE)
    sparkdirs("check", folder, "/no/such/root", "--no-orphans", "--junit", folder / "report.xml", status=1)
    (suite,) = JUnitXml.fromfile(str(folder / "report.xml"))
    results = {case.classname: [type(result).__name__ for result in case.result] for case in suite}
    assert (results["sparkdirs.no-orphans"], results["sparkdirs.cache-lock"], results["sparkdirs.read"]) == (
        ["Failure"],
        [],
        ["Error"],
    )
    assert (suite.tests, suite.errors) == (len(list(suite)), 1)
    assert any('<a href="x">&' in case.name for case in suite)


def test_a_markdown_parser_reads_hostile_names_in_the_summary_as_text(folder):
    name = f"{HOSTILE} | `x` [a](http://b) ![c](d) **e** www.f.org"
    old_blockmgr(folder / name)
    sparkdirs("check", folder, "--no-orphans", "--summary", folder / "summary.md", status=1)
    page = MarkdownIt("commonmark").enable("table").render((folder / "summary.md").read_text())
    assert set(re.findall(r"<(\w+)", page)) == {"h3", "p", "table", "thead", "tbody", "tr", "th", "td", "code"}
    assert page.count("<td>") == 5 and re.search(r"<code>/[^<]*www.f.org/blockmgr-", page)


def test_actionlint_accepts_the_manuals_step(folder):
    steps = re.search(r"```yaml\n(.*?)```", (PROJECT / "docs/ci.md").read_text(), re.DOTALL)[1]
    workflow = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n" + textwrap.indent(steps, " " * 6)
    run("actionlint", "-", input=workflow, cwd=folder)
    # It checks the step's shell too.
    run(
        "actionlint",
        "-",
        input=workflow.replace('"$GITHUB_STEP_SUMMARY"', "$GITHUB_STEP_SUMMARY"),
        status=1,
        cwd=folder,
    )


def test_promtool_and_node_exporter_accept_the_metrics(folder):
    old_blockmgr(folder / HOSTILE)
    (folder / "textfiles").mkdir()
    textfile = ["--textfile", folder / "textfiles/sparkdirs.prom"]
    run(BINARY, "clean", "--delete", "--config=/dev/null", "--until-free=1K", folder / HOSTILE, *textfile, umask=0o077)
    with watching(BINARY, "watch", "--config=/dev/null", folder, "--keep-free=1M", *textfile):

        def has_a_time_to_full():
            (folder / f"filler-{time.monotonic()}").write_bytes(bytes(1 << 16))
            return "seconds_to_full{" in textfile[1].read_text()

        wait_for(has_a_time_to_full)
    run("promtool", "check", "metrics", input=(folder / "textfiles/sparkdirs.prom").read_text())

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    exporter = ["prometheus-node-exporter", f"--web.listen-address={address}", "--collector.disable-defaults"]
    exporter += ["--collector.textfile", f"--collector.textfile.directory={folder}/textfiles"]
    with subprocess.Popen(exporter, user=65534) as server:
        try:
            scraped = scrape(f"http://{address}/metrics")
        finally:
            server.kill()
    assert {"node_textfile_scrape_error 0", "sparkdirs_last_clean_success 1"} <= set(scraped.splitlines())
    for shipped in ["alerts.yml", "dashboard.json"]:
        used = set(re.findall(r"sparkdirs_\w+", (PROJECT / "packaging/prometheus" / shipped).read_text()))
        assert used and [name for name in used if f"# TYPE {name} gauge" not in scraped] == []
    assert_the_dashboards_queries_have_answers(folder, scraped)


def assert_the_dashboards_queries_have_answers(folder, scraped):
    """Prometheus's own engine runs each of them on the real figures."""
    panels = json.loads((PROJECT / "packaging/prometheus/dashboard.json").read_text())["panels"]
    samples = [line.rsplit(" ", 1) for line in scraped.splitlines() if line.startswith("sparkdirs_")]
    on_a_node = [re.sub(r"^(\w+)(\{|$)", r'\1{instance="a",', name) + "}" * ("{" not in name) for name, _ in samples]
    series = [{"series": name, "values": f"{float(it[1])}x9"} for name, it in zip(on_a_node, samples, strict=True)]
    queries = []
    for target in (target for panel in panels for target in panel["targets"]):
        answer = target["expr"].replace("$instance", ".*").replace("$__interval", "1m").replace("$__range", "5m")
        # An answer that lacks a label of its legend is dropped.
        labels = re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))
        expr = f"count(({answer}){''.join(f' unless on ({it}) vector(1)' for it in labels)}) > bool 0"
        queries.append({"expr": expr, "eval_time": "5m", "exp_samples": [{"labels": "{}", "value": 1}]})
    test = {"interval": "1m", "input_series": series, "promql_expr_test": queries}
    (folder / "test.yml").write_text(yaml.safe_dump({"tests": [test]}))
    run("promtool", "test", "rules", folder / "test.yml")


def scrape(url):
    for _ in range(200):
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10).read().decode()
        except OSError:
            time.sleep(0.1)
    raise AssertionError("node_exporter did not start")


def test_the_alert_rules():
    run("promtool", "test", "rules", "alerts_test.yml", cwd=Path(PROJECT, "packaging/prometheus"))


def example_line(key):
    return re.search(rf"^#({key} = .*)", (PROJECT / "packaging/sparkdirs.toml").read_text(), re.MULTILINE)[1]


@pytest.fixture
def roomy_disk(folder):
    (folder / "roomy").mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=64m", "none", folder / "roomy")
    yield folder / "roomy"
    run("umount", folder / "roomy")


@pytest.mark.parametrize("has_goal", [True, False])
def test_an_old_orphan_alerts_only_if_the_example_configs_goal_does_not_explain_it(folder, roomy_disk, has_goal):
    orphan = old_blockmgr(roomy_disk)
    for path in [orphan, *orphan.rglob("*")]:
        os.utime(path, (time.time() - 7 * 86400,) * 2)
    (folder / "config").write_text("version = 1\n" + (example_line("until-free") if has_goal else ""))
    command = ["clean", "--delete"] if has_goal else ["metrics"]
    sparkdirs(*command, roomy_disk, "--config", folder / "config", "--textfile", folder / "textfile")
    assert orphan.exists()

    samples = [line.rsplit(" ", 1) for line in (folder / "textfile").read_text().splitlines() if line[0] != "#"]
    firing = [] if has_goal else [{"labels": '{alertname="SparkOrphansNotReclaimed"}', "value": 1}]
    test = {
        "interval": "1m",
        "input_series": [{"series": series, "values": f"{value}x500"} for series, value in samples],
        "promql_expr_test": [{"expr": "count by (alertname) (ALERTS)", "eval_time": "8h", "exp_samples": firing}],
    }
    rules = str(PROJECT / "packaging/prometheus/alerts.yml")
    (folder / "test.yml").write_text(yaml.safe_dump({"rule_files": [rules], "tests": [test]}))
    run("promtool", "test", "rules", folder / "test.yml")


def test_logrotate_rotates_the_example_configs_journal_and_loses_no_line(folder):
    shipped, usual = (PROJECT / "packaging/sparkdirs.logrotate").read_text(), example_line("journal").split('"')[1]
    assert f"\n{usual} {{" in shipped
    (folder / "logrotate").write_text(shipped.replace(usual, str(folder / "journal")))
    for _ in range(3):
        run("logrotate", "--force", "--state", folder / "state", folder / "logrotate")
        sparkdirs("clean", "--delete", old_blockmgr(folder / "disk").parent, "--journal", folder / "journal")
    files = sorted(folder.glob("journal*"))
    assert [path.name for path in files] == ["journal", "journal.1", "journal.2.gz"]
    assert [json.loads(run("zcat", "-f", path))["result"] for path in files] == ["done"] * 3
