import json
import threading
import urllib.error
import urllib.request
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.command_line import umpire
from tests.support.programs import shared
from tests.support.releases import matrix, release, runs
from umpire.site.serve import server

HOSTILE = "</script><img src=x onerror=alert(1)>{{ 7*7 }}"
CELLS = {"a": "ppp", "b": "ppf", "c": "pff", "d": "fff", "e": "ppu", "f": "pp", "g": "uuu"}


@pytest.fixture
def site(tmp_path):
    trials = [run for name, letters in CELLS.items() for run in runs(letters, scenario=name, day=1)]
    umpire(
        "evidence",
        "import",
        release(tmp_path, "1", runs("fff", scenario="a")),
        release(tmp_path, "2", trials + runs("ppf", "acme/two", "a", day=1), verifier=2, title=HOSTILE),
        matrix(
            tmp_path / "ours",
            "uppp",
            attempts=[1, 1, 2, 3],
            scenario="h",
            model=HOSTILE,
            transcript=HOSTILE,
            message=HOSTILE,
        ),
    )
    umpire("site", "build", "--out", tmp_path / "é site")
    return tmp_path / "é site"


def query(page):
    return parse_qs(urlsplit(page.url).query)


def test_a_cell_has_its_colour_a_mark_and_a_count_and_holds_one_version(page, site):
    page.goto((site / "index.html").as_uri())
    cells = page.locator("tr", has=page.locator("[title='acme/one']")).locator("button")
    expect(cells).to_have_text(["✓3/3", "◐2/3", "✕1/3", "✕0/3", "?P2/2", "?2/2", "?Pn/a"])
    assert [
        each.get_attribute("class").split()[1] for each in cells.all()
    ] == "green yellow red red gray gray gray".split()
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    page.get_by_text("Pool all versions").click()
    expect(cells.first).to_have_text("✕3/6")
    expect(page.locator("#showing")).to_contain_text("pools versions")


def test_the_keyboard_reaches_a_cell_and_its_attempts_and_comes_back(page, site):
    page.goto((site / "index.html").as_uri() + "?q=acme/one")
    page.locator("[name=sort]").focus()
    for key in ("Tab", "Tab", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog .status")).to_have_text(
        ["✓Attempt 1: passed", "✓Attempt 2: passed", "✕Attempt 3: failedthe model's failurebacklog_lost"]
    )
    opened = page.url
    page.keyboard.press("Escape")
    expect(page.locator("button.yellow")).to_be_focused()
    page.wait_for_url(lambda url: "cell" not in url)
    page.goto(opened)
    expect(page.locator("dialog .status")).to_have_count(3)


def test_text_stays_text_and_a_retried_outage_does_not_gray_a_cell(page, site):
    page.goto((site / "index.html").as_uri() + "?harness=codex")
    page.locator("button.green").click()
    page.get_by_text("Transcript").first.click()
    expect(page.locator("pre").first).to_have_text(HOSTILE)
    for address in ("index.html?view=models", "sources.html"):
        page.goto(f"{site.as_uri()}/{address}")
        expect(page.locator("main")).to_contain_text(HOSTILE)
        expect(page.locator("main img")).to_have_count(0)


def test_filters_and_selections_live_in_the_address_and_survive_the_redirects(page, site):
    page.goto((site / "index.html").as_uri())
    page.locator("[name=harness]").select_option("claux")
    for model in ("one", "two"):
        page.get_by_label(f"Compare acme/{model}").check()
    search, chosen = urlsplit(page.url).query, query(page)
    page.go_back()
    expect(page.locator("input:checked")).to_have_count(1)
    with server(site, 0) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.02,), daemon=True).start()
        for address in (f"http://127.0.0.1:{listening.server_port}/explore", f"{site.as_uri()}/compare.html"):
            page.goto(f"{address}?{search}#main")
            expect(page.locator("input:checked")).to_have_count(2)
            assert query(page) == chosen | ({"view": ["compare"]} if "compare" in address else {})
            assert page.url.endswith("#main")
        request = urllib.request.Request(
            f"http://127.0.0.1:{listening.server_port}/", headers={"Host": "other.example"}
        )
        with pytest.raises(urllib.error.HTTPError, match="404"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        listening.shutdown()
    expect(page.locator("tbody", has_text="Like for like: 1 scenario").locator(".rate b")).to_have_text(["100%", "67%"])


def test_the_published_releases_show_the_summarys_figures_and_fit_a_phone(page, tmp_path):
    umpire("evidence", "import", shared("evidence/releases"))
    umpire("site", "build", "--out", tmp_path)
    for versions, options in (("all&rule=published", []), ("", ["--latest", "--rule", "umpire"])):
        results = json.loads(umpire("evidence", "summary", "--json", *options).stdout)["results"]
        page.goto((tmp_path / "index.html").as_uri() + f"?view=cost&versions={versions}")
        expect(page.locator(".point")).to_have_count(sum(row["cost_per_repair_usd"] is not None for row in results))
        wanted = [
            "{passed}/{evaluated} · {0:.0f}–{1:.0f}%".format(*(100 * end for end in row["interval"]), **row)
            for row in results
        ]
        assert sorted(page.locator(".rate small").all_inner_texts()) == sorted(wanted)
    page.set_viewport_size({"width": 360, "height": 740})
    for view in ("Wall", "Models", "Cost", "Compare"):
        page.locator("#views").get_by_text(view).click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_secret_stops_the_build_until_it_is_withheld_and_the_last_build_stays(site, tmp_path, monkeypatch):
    umpire("evidence", "import", matrix(tmp_path / "leak", "p", transcript="it is hunter2hunter2"))
    monkeypatch.setenv("SHOP_TOKEN", "hunter2hunter2")
    (site / "CNAME").write_text("mine")
    before = sorted(site.rglob("*"))
    error = umpire("site", "build", "--out", site, code=2).stderr
    assert sorted(site.rglob("*")) == before and "hunter2" not in error
    umpire(*error.split("`")[1].split()[1:])
    umpire("site", "build", "--out", site)
    assert not any(b"hunter2" in path.read_bytes() for path in site.rglob("*") if path.is_file())
    assert (site / "CNAME").read_text() == "mine"


def test_a_build_replaces_nothing_of_the_users(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "not from an earlier build" in umpire("site", "build", "--out", tmp_path, code=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_cell_lists_attempts_by_number_and_a_phone_opens_on_the_wall(page, tmp_path):
    umpire("evidence", "import", matrix(tmp_path / "ours", "fpup", attempts=[2, 3, 1, 1]))
    umpire("site", "build", "--out", tmp_path / "site")
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto((tmp_path / "site/index.html").as_uri())
    assert page.locator("#wall").bounding_box()["y"] < 660
    page.locator("button.yellow").click()
    expect(page.locator("dialog .status")).to_contain_text(["1: unavailable", "1: passed", "2: failed", "3: passed"])
