"""The workspace at both widths, by keyboard."""

import csv
import json
import math
import random
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, press, tab_to
from tests.support.command_line import umpire
from tests.support.releases import matrix, release, runs

LONG = "acme/a-model-whose-name-goes-on-for-a-long-time-"
HOSTILE = "+</pre><img src=x onerror=alert(1)>"


def published(tmp_path, *sources):
    umpire("evidence", "import", *sources)
    umpire("site", "build", "--out", tmp_path / "site")
    return (tmp_path / "site/index.html").as_uri()


@pytest.fixture
def outage(tmp_path):
    """Two models. One has two failures that are its provider's, and has been tried at a later version."""
    cut_off = runs("pff", failure_category="provider_interrupted", failure="502 Bad Gateway")
    first = release(tmp_path, "1", runs("ppppf", scenario="db") + runs("ppp", "acme/two", "db"))
    return published(tmp_path, first, release(tmp_path, "2", cut_off + runs("p", scenario="db", day=1), verifier=2))


@pytest.fixture
def crowd(tmp_path):
    """Thirty configurations that are close in cost, rate and name."""
    chance, trials = random.Random(1), []
    for number in range(30):
        letters = "".join(chance.choices("pf", [5, 1], k=12))
        more = {"usage": {"cost_usd": chance.uniform(0.01, 0.3)}, "reasoning_effort": ["low", "high"][number % 2]}
        model = f"{LONG}{number // 2}" if number < 4 else f"v{number % 3}/m{number // 6}"
        trials += runs(letters, model, day=number, **more)
    return published(tmp_path, release(tmp_path, "1", trials))


def test_a_failure_shows_its_owner_and_the_reader_can_switch_the_rule(screen, outage):
    screen.goto(outage + "?scenario=nginx")
    cell, evaluated = screen.locator("button.cell"), screen.locator("[data-total=evaluated]")
    expect(cell).to_have_text("?P1/1")
    expect(evaluated).to_have_text("10")
    assert_accessible(screen)

    press(screen, screen.get_by_role("link", name="Count as published"))
    expect(cell).to_have_text("✕P1/3")
    expect(evaluated).to_have_text("12")
    expect(screen.get_by_text("Only the model's own failures")).to_be_hidden()
    press(screen, cell)
    expect(screen.locator("dialog .owner")).to_have_text(["the provider's failure"] * 2)
    expect(screen.locator("dialog .verdict")).to_have_text(["By Umpire's rule it is unavailable."] * 2)
    assert_accessible(screen)

    screen.keyboard.press("Escape")
    screen.wait_for_url(lambda url: "cell" not in url)
    press(screen, screen.get_by_role("link", name="2 trials"))
    expect(screen.locator(".entry", has_text="the failure was the provider's")).to_have_count(2)
    assert_accessible(screen)


def test_back_does_not_reopen_a_closed_dialog(screen, outage):
    screen.goto(outage + "?q=two")
    press(screen, screen.get_by_role("link", name="Count as published"))
    press(screen, screen.locator("button.cell"))
    linked = screen.url
    screen.keyboard.press("Escape")
    screen.wait_for_url(lambda url: "cell" not in url)
    screen.go_back()
    assert urlsplit(screen.url).query == "q=two" and not screen.locator("dialog").is_visible()

    screen.goto(linked)
    press(screen, screen.get_by_role("button", name="Close"))
    screen.wait_for_url(lambda url: "cell" not in url)
    screen.go_back()
    assert "cell" not in screen.url


def test_whatever_the_address_asks_for_in_vain_is_named(page, outage):
    for query in "cell=gone", "repository=a&harness=b&sort=c&view=d&rule=e":
        page.goto(f"{outage}?scenario=db&{query}")
        expect(page.get_by_role("alert")).to_contain_text(query.replace("&", ", "))
        page.get_by_role("link", name="Take out of the address").press("Enter")
        expect(page.get_by_role("alert")).to_have_count(0)
        assert urlsplit(page.url).query == "scenario=db"


def test_only_oracle_and_nop_test_the_scenario_and_a_build_says_whose_code_it_holds(page, tmp_path):
    mined = {"repository": "calc", "first_commit": "c" * 40, "model": None, "provider": None}
    for harness in "oracle", "command:a":
        matrix(tmp_path / "m", "p", harness=harness, scenario=harness[0], **mined)
    umpire("evidence", "import", tmp_path / "m")

    assert "show code from calc" in umpire("site", "build", "--out", tmp_path / "site").stdout
    page.goto((tmp_path / "site/index.html").as_uri() + "?sort=name")
    expect(page.locator(".wall .name")).to_have_text(["oracletests the scenario", "command:ano model"])


def test_compare_adds_only_when_asked_counts_everything_and_names_an_unknown_pick(screen, outage):
    screen.goto(outage + "?view=compare&pick=<b>gone")
    expect(screen.get_by_role("alert")).to_contain_text("that this site does not have: <b>gone")
    choice = screen.locator("#add")
    for picked in range(2):
        press(screen, choice, "ArrowDown")
        expect(screen.locator("thead input")).to_have_count(picked)
        press(screen, screen.get_by_role("button", name="Add"))
        expect(choice).to_be_focused()

    def trials_in(section):
        cells = screen.locator("tbody", has_text=section).locator(".rate small").all_inner_texts()
        return sorted(text.split()[0] for text in cells)

    assert (trials_in("Like for like"), trials_in("Everything")) == (["3/3", "4/5"], ["3/3", "6/7"])
    expect(screen.locator("tbody", has_text="Everything")).to_contain_text("1 the model's, 2 the provider's")
    assert_accessible(screen)
    press(screen, screen.locator("#tab-models"))
    expect(screen.locator(".card").first).to_be_visible()
    assert_accessible(screen)


def test_the_wall_keeps_its_figures_names_and_headings(screen, crowd):
    screen.goto(crowd)
    expect(screen.locator(".wall .rate small").first).to_be_visible()
    expect(screen.locator(".wall .range").first).to_be_visible()
    names = screen.locator(".wall .name").all_inner_texts()
    assert len(set(names)) == 30
    is_cut = "(name) => name.scrollWidth > name.clientWidth + 1"
    assert not screen.locator(".wall .name > *").evaluate_all(f"(names) => names.filter({is_cut}).length")

    tab_to(screen, screen.locator("button.cell").first)
    for _ in range(29):
        screen.keyboard.press("ArrowDown")
    expect(screen.locator("button.cell").last).to_be_focused()
    screen.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(screen.locator("button.cell").last).to_be_in_viewport()
    expect(screen.locator("thead").get_by_text("nginx")).to_be_in_viewport(ratio=1)


def test_each_label_of_the_plot_is_its_own_and_nearest_to_its_point(screen, crowd):
    screen.goto(crowd + "?view=cost")
    expect(screen.locator(".point")).to_have_count(30)
    boxes = "(all) => all.map((one) => [one.dataset.point ?? one.parentNode.id.slice(6), one.getBoundingClientRect()])"
    points = dict(screen.locator(".point circle").evaluate_all(boxes))
    labels, texts = screen.locator(".label").evaluate_all(boxes), screen.locator(".label").all_text_contents()

    def middle(box):
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def from_edge(box, x, y):
        return math.hypot(max(box["left"] - x, 0, x - box["right"]), max(box["top"] - y, 0, y - box["bottom"]))

    assert len(set(texts)) == len(texts) >= 10
    for owner, box in labels:
        assert min(points, key=lambda id: math.dist(middle(box), middle(points[id]))) == owner
        assert min(points, key=lambda id: from_edge(box, *middle(points[id]))) == owner
    press(screen, screen.locator(".point").first)
    expect(screen.locator(".point").first).to_be_checked()
    assert_accessible(screen)


def test_the_csv_ranks_as_the_page_does(screen, crowd, outage, tmp_path):
    for choice in "", "rule=published", "versions=all", "rule=published&versions=all":
        screen.goto(f"{outage}?{choice}")
        expect(screen.locator(".wall .name")).to_have_count(32)
        models = screen.locator(".wall .name").evaluate_all("(names) => names.map((name) => name.title)")
        counts = [text.split()[0] for text in screen.locator(".wall .rate small").all_inner_texts()]
        link = screen.get_by_role("link", name="configurations")
        with (tmp_path / "site" / link.get_attribute("href")).open(encoding="utf-8-sig") as file:
            rows = [(row["model"], f"{row['passed']}/{row['evaluated']}") for row in csv.DictReader(file)]
        assert rows == list(zip(models, counts, strict=True))
    tab_to(screen, link)


def test_a_repository_has_its_answer_on_top_and_a_diff_beside_its_transcript(screen, tmp_path):
    mined = {"repository": "calc", "first_commit": "c" * 40, "transcript": "$ pytest", "diff": f"-old\n{HOSTILE}\n"}
    for task in "ab":
        matrix(tmp_path / "m", "p", scenario=task, model="good", arm="codex:good", **mined)
        matrix(tmp_path / "m", "f", scenario=task, model="poor", arm="codex:poor", **mined)
    other = matrix(tmp_path / "o", "p", scenario="c", model="third", repository="other", first_commit="d" * 40)
    screen.goto(published(tmp_path, tmp_path / "m", other))
    expect(screen.locator("button.cell")).to_have_count(5)

    press(screen, screen.get_by_label("Repository"), "c")
    expect(screen.locator("button.cell")).to_have_count(4)
    lines = screen.locator("#answer p").all_inner_texts()
    assert lines[0] == "Best here: codex:good, which passes 100% of 2 tasks." and "Not sure" in lines[2]
    press(screen, screen.locator("button.cell").first)
    press(screen, screen.get_by_text("Transcript and diff"))
    expect(screen.locator("dialog pre")).to_have_text(["$ pytest", f"-old\n{HOSTILE}\n"])
    transcript, diff = (pane.bounding_box() for pane in screen.locator("dialog pre").all())
    assert (diff["y"] == transcript["y"]) == (screen.viewport_size["width"] > 900)
    assert_accessible(screen)


def test_a_withheld_trial_loses_its_diff_too(tmp_path):
    umpire("evidence", "import", matrix(tmp_path / "m", "p", diff="+private plans"))
    (trial,) = (json.loads(file.read_text()) for file in tmp_path.glob("m/trials/*"))
    umpire("evidence", "correct", trial["run_id"], "--withhold", "--reason", "Private.")

    umpire("site", "build", "--out", tmp_path / "site")

    assert not [file for file in tmp_path.glob("site/**/*.*") if b"private plans" in file.read_bytes()]
