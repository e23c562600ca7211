"""The page of `report --html`, in a real browser."""

import json
import os
import re
import shutil

import pytest
from conftest import old_blockmgr, sparkdirs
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
        records = [
            scan | {"host": name, "directories": [dead, stuck], "filesystems": [disk], "next_steps": steps},
            line | whose | {"proof": [{"code": name, "message": name}]},
            {"schema_version": 1, "time": line["time"], "event": "removed", "removal": removal} | whose,
        ]
        (folder / f"fleet/{number}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (folder / "fleet/<i>damaged.json").write_text("{")


@pytest.fixture
def page(folder):
    write_fleet(folder)
    sparkdirs("report", folder / "fleet", "--stale-after=0", "--html", folder / "page.html", status=3)
    with sync_playwright() as playwright:
        program, is_root = shutil.which("chromium"), os.geteuid() == 0
        browser = playwright.chromium.launch(executable_path=program, args=QUIET, chromium_sandbox=not is_root)
        page, requests, troubles = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        for event in ("dialog", "pageerror", "console"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.goto((folder / "page.html").as_uri())
        yield page
        assert (requests, troubles) == ([page.url], [])


def test_hostile_names_are_text_in_every_table_and_chart(page):
    assert page.locator("script").count() == 1
    assert page.locator("img, i, [onerror], [onmouseover]").count() == 0
    titles = ["Closest to full", "Deleted", "Who leaks most", "Stuck", "Who removed live directories", "Stale nodes"]
    assert page.locator("h2").all_text_contents() == [*titles, "Not read"]
    *tables, skipped = page.locator("table").all_text_contents()
    assert len(tables) == 10 and all(name in table for table in tables for name in HOSTILE)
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
