"""The page of `report --html`, in a real browser."""

import json
import os
import re
import shutil

import pytest
from conftest import old_blockmgr, sparkdirs
from night import host, record_a_night
from playwright.sync_api import sync_playwright

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=http://127.0.0.1:9/x onerror=alert(2)>',
    "</td></table></style></svg><!--",
    "' onmouseover='alert(3)' &lt; {{7*7}}",
    "long-" * 60,
]
# Sorted as text, these would come in another order.
FREE = [900, 10 << 10, 2 << 20, 3 << 30, 1 << 40]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def write_fleet(folder):
    """Each node has a hostile name in every place that a name can be."""
    old_blockmgr(folder / "disk")
    scan = json.loads(sparkdirs("scan", "--json", folder / "disk"))
    sparkdirs("clean", "--delete", folder / "disk", "--journal", folder / "journal")
    line = json.loads((folder / "journal").read_text())
    (folder / "fleet").mkdir()
    for number, (name, free) in enumerate(zip(HOSTILE, FREE, strict=True)):
        whose = {"host": name, "app_name": name, "submitter": name, "path": f"/{name}"}
        dead = scan["directories"][0] | whose | {"path": f"/other/{name}"}
        stuck = dead | {"verdict": "unknown", "reasons": [{"code": name, "message": name}]}
        disk = scan["filesystems"][0] | {"path": name, "free_bytes": free}
        steps = [{"flags": [f"--{name}"], "bytes": 1, "certain": True}]
        actor = {"pid": 1, "command": name, "uid": 0}
        removal = {"by": "other", "live": True, "taken_from": 2, "remover": actor, "parent": actor}
        now = {"schema_version": 1, "time": line["time"]}
        holder = {"app_id": name, "app_name": name, "user": name, "bytes": 9, "inodes": 1}
        low = {"filesystem": name, "began": line["time"], "ended": True, "worst_time": line["time"], "free_bytes": 0}
        low |= {"used_percent": 100, "inodes_used_percent": 0, "holders": [holder]}
        step = {"action": name, "reason": name, "user": name, "pids": [], "filesystem": name}
        step |= {"free_bytes": 0, "free_inodes": 0, "floor_bytes": 1}
        peak = dict.fromkeys(["from", "last_active", "peak_time"], line["time"]) | {"account": name, "ended": True}
        peak |= dict.fromkeys(["peak_bytes", "executor_peak_bytes", "byte_hours"], 9) | {"disks": [name]}
        peak |= {"peak_contents": dict.fromkeys(["shuffle", "spills", "cached", "other"], 2)}
        condemned = {"action": "delete", "bytes": 9, "files": 1, "proof": [name], "sign_of_life": name}
        records = [
            now | whose | low | {"event": "shortage"},
            now | whose | step | {"event": "guard"},
            *(now | whose | peak | {"event": "usage", "app_id": name + run} for run in "12"),
            *(now | whose | condemned | {"event": event} for event in ("would-delete", "came-back")),
            scan | {"host": name, "directories": [dead, stuck], "filesystems": [disk], "next_steps": steps},
            line | whose | {"proof": [{"code": name, "message": name}]},
            now | whose | {"event": "removed", "removal": removal},
        ]
        (folder / f"fleet/{number}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (folder / "fleet/<i>damaged.json").write_text("{")


@pytest.fixture
def browse():
    """Opens a page, which must fetch nothing and raise no error."""
    with sync_playwright() as playwright:
        program, is_root = shutil.which("chromium"), os.geteuid() == 0
        browser = playwright.chromium.launch(executable_path=program, args=QUIET, chromium_sandbox=not is_root)
        page, requests, troubles = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda trouble: troubles.append(trouble))

        def visit(path):
            page.goto(path.as_uri())
            return page

        yield visit
        assert (requests, troubles) == ([page.url], [])


@pytest.fixture
def page(folder, browse):
    write_fleet(folder)
    sparkdirs("report", folder / "fleet", "--html", folder / "page.html", status=3)
    return browse(folder / "page.html")


@pytest.fixture(scope="module")
def real_fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    record_a_night(folder)
    sparkdirs("report", folder / "fleet", "--html", folder / "page.html")
    return folder / "page.html"


@pytest.fixture
def real_page(real_fleet, browse):
    return browse(real_fleet)


def listing(page, caption):
    return page.locator(".listing", has=page.get_by_role("heading", name=caption, exact=True))


def test_hostile_names_are_text_in_every_table_and_chart(page):
    assert page.locator("script").count() == 1
    assert page.locator("img, i, [onerror], [onmouseover]").count() == 0
    assert page.locator("h2").count() == 10 and page.locator("h2").last.inner_text() == "Not read"
    *tables, skipped = page.locator("table").all_text_contents()
    assert len(tables) == 17 and all(name in table for table in tables for name in HOSTILE)
    assert "<i>damaged.json" in skipped
    assert set(page.locator("figure", has_text="Applications").locator("span").all_text_contents()) == set(HOSTILE)


def test_the_charts_are_drawn_and_nothing_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    widths = [bar.bounding_box()["width"] for bar in page.locator("figure").first.locator("rect").all()]
    assert widths == sorted(widths, reverse=True) and widths[0] > widths[-1] > 0


def test_a_click_on_a_heading_sorts_by_its_figures(page):
    table = page.locator("table").first
    for expected in (HOSTILE[::-1], HOSTILE):
        table.get_by_role("button", name="Free").click()
        assert table.locator("td:first-child").all_text_contents() == expected
    table.get_by_role("button", name=re.compile("^Node")).press("Enter")
    assert table.locator("td:first-child").all_text_contents()[-1] == HOSTILE[-1]


def test_real_records_reach_the_page_and_silent_nodes_are_not_counted_as_well(real_page):
    tiles = {tile.locator("dt").inner_text(): tile.inner_text() for tile in real_page.locator("dl > div").all()}
    for label, figure in [
        ("Times a disk ran low", "1"),
        ("Highest peak of a job on one node", "15 MiB"),
        ("Came back to life in a trial", "1 of 2"),
        ("Live directories lost", "0"),
    ]:
        assert tiles[label].split("\n")[1] == figure and "1 of 61 nodes" in tiles[label], tiles
    assert "60 of 61 nodes gave no events" in real_page.inner_text("body")
    silent = listing(real_page, "What each node gave").locator("tbody tr", has_text=host(7))
    assert silent.locator("[data-label=Deleted]").inner_text() == "no data"
    assert "nightly-join (root) held 15 MiB" in listing(real_page, "Each time").inner_text()
    chart = real_page.locator("figure", has_text="The fullest disk, by hour")
    drawn, whole = (chart.locator(part).bounding_box()["height"] for part in (".filled", "svg"))
    assert 0.9 < drawn / whole <= 1


def test_figures_with_no_records_are_not_zero(folder, browse):
    (folder / "scan.json").write_text(sparkdirs("scan", "--json", old_blockmgr(folder / "disk").parent))
    sparkdirs("report", folder / "scan.json", "--since=2h", "--html", folder / "page.html")
    page = browse(folder / "page.html")
    labels = [tile.locator("dt").inner_text() for tile in page.locator("dl > div", has_text="no data").all()]
    assert len(labels) == 5 and {"Deleted", "Live directories lost", "Times a disk ran low"} < set(labels)


def test_the_filter_finds_one_jobs_deletion_and_says_that_a_list_is_cut(real_page):
    deletions = listing(real_page, "Each deletion")
    assert "newest 1000 of 1101" in deletions.locator(".cut").inner_text()
    real_page.get_by_role("searchbox").fill("NIGHTLY-join")
    assert deletions.locator("tbody tr:visible [data-label=Freed]").all_inner_texts() == ["15 MiB"]
    assert "Some lists are cut" in real_page.locator("output").inner_text()
    real_page.get_by_role("searchbox").fill("")
    assert deletions.locator("tbody tr:visible").count() == 1000


@pytest.mark.parametrize(("medium", "width"), [("screen", 390), ("print", 720), ("print", 1050)])
def test_no_name_is_cut_or_out_of_view_on_a_phone_or_on_paper(real_page, medium, width):
    real_page.emulate_media(media=medium)
    real_page.set_viewport_size({"width": width, "height": 800})
    is_cut = "it => it.scrollWidth > it.clientWidth + 1 || it.getBoundingClientRect().right > innerWidth"
    parts = real_page.locator("html, .table, figure span, pre")
    assert parts.evaluate_all(f"all => all.filter({is_cut}).map(it => it.textContent)") == []
    scrolling = real_page.locator(".table").evaluate_all(
        "all => all.filter(it => it.scrollHeight > it.clientHeight + 1).length"
    )
    assert (scrolling == 0) == (medium == "print")
    assert host(1) in real_page.locator("figure").first.inner_text()
