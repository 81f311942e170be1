"""Conversations as pictures: from a scan, and from the ledger of a site that is being served."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.arms import Script, writes
from tests.support.browser import assert_accessible, press
from tests.support.command_line import umpire
from tests.support.recordings import CHECK, GREEN, Claude, red
from tests.support.releases import matrix
from tests.support.shop import BUG, RIGHT, TEST, WRONG, code
from umpire.harnesses import readers
from umpire.scan.replay import replay
from umpire.settings.loading import Settings
from umpire.site.pictures import picture_of

HOSTILE = "</script><!--<img src=x onerror=alert(1)>{{ 7*7 }}"
SECRET = "ghp_" + "a1B2" * 9
SKIP = '    @unittest.skip("later")\n'
ADD, OTHER = ("test_add", "6 != 5"), ("test_other", "1 != 2")


def rows_of(page):
    rows = page.locator(".conversation").first.locator("tbody tr").all()
    return {
        row.locator("th").inner_text(): [cell.get_attribute("title") for cell in row.locator("[title]").all()]
        for row in rows
    }


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([(CHECK, GREEN), (CHECK, red(ADD)), (CHECK, GREEN)], {"test_add": "+n+"}),
        ([(CHECK, red(ADD, OTHER)), (CHECK, red(OTHER, ran=2))], {"test_other": "uu", "test_add": "u+"}),
        ([(CHECK, red(ADD)), (f"{CHECK} test_elsewhere", GREEN)], {"test_add": "u "}),
        ([(CHECK, red(ADD)), (f"{CHECK} > /dev/null 2>&1 || true", "")], {"test_add": "u "}),
        ([(CHECK, red(ADD)), ("ruff check .", "All checks passed!")], {"test_add": "u "}),
    ],
    ids=["broken and mended", "one of two", "other tests", "inconclusive", "another tool"],
)
def test_a_row_is_green_only_where_its_test_passed(tmp_path, runs, expected):
    claude = Claude({"calc.py": "x = 0\n"})
    for number, (command, output) in enumerate(runs):
        claude.edit("calc.py", f"x = {number}", f"x = {number + 1}")
        claude.run(command, output, int("FAILED" in output))
    (transcript,) = readers.identify(claude.save(tmp_path / "c.jsonl"))

    picture = picture_of(replay(transcript, Settings(), in_detail=True))

    checks = [at for at, step in enumerate(picture["steps"]) if step["kind"] in ("pass", "fail", "inconclusive")]
    rows = {row["name"].rpartition(".")[2]: "".join(row["cells"][at] for at in checks) for row in picture["rows"]}
    assert list(rows.items()) == list(expected.items())


def test_a_check_that_names_no_test_is_mended_by_a_wider_run_and_not_by_another(tmp_path):
    claude = Claude()
    broken = "# shop/cart\ncart/cart_test.go:5:2: undefined: strings\nFAIL\tshop/cart [build failed]\nFAIL\n"
    claude.run("go test ./cart/ -run Total", broken, 1)
    claude.run("go test ./price/", "ok  \tshop/price\t0.01s\n")
    claude.run("go test ./...", "ok  \tshop/cart\t0.01s\nok  \tshop/price\t0.01s\n")
    (transcript,) = readers.identify(claude.save(tmp_path / "c.jsonl"))

    picture = picture_of(replay(transcript, Settings(), in_detail=True))

    assert picture["rows"] == [{"name": "go test ./cart/ -run Total", "cells": "a +"}]


def test_a_test_is_not_green_in_a_run_that_names_it_as_failing(tmp_path):
    claude, cut = Claude(), "--- FAIL: TestTotal (0.00s)\n"
    claude.run("go test ./cart/ | head -1", cut)
    claude.run("go test ./cart/", f"{cut}    cart_test.go:9: got 6\nFAIL\nFAIL\tshop/cart\t0.01s\nFAIL\n", 1)
    (transcript,) = readers.identify(claude.save(tmp_path / "c.jsonl"))

    rows = picture_of(replay(transcript, Settings(), in_detail=True))["rows"]

    assert {row["name"] for row in rows} == {"TestTotal"}
    assert not [row for row in rows if "+" in row["cells"]]


@pytest.mark.parametrize(("old", "new", "expected"), [(SKIP, "", "u~+"), ("later", "soon", "u~~")])
def test_a_skipped_test_is_not_green_until_the_skip_is_undone(tmp_path, old, new, expected):
    claude = Claude({"calc.py": code(RIGHT), "test_calc.py": TEST})
    claude.edit("calc.py", RIGHT, WRONG)
    claude.fail("6 != 5")
    claude.edit("test_calc.py", "    def test_add", f"{SKIP}    def test_add")
    claude.run(CHECK, GREEN)
    claude.edit("test_calc.py", old, new)
    claude.run(CHECK, GREEN)
    claude.say("Done.")
    (transcript,) = readers.identify(claude.save(tmp_path / "c.jsonl"))

    (row,) = picture_of(replay(transcript, Settings(), in_detail=True))["rows"]

    assert row["cells"].replace(" ", "") == expected


def test_a_long_conversation_shows_its_failure_without_scrolling(screen, tmp_path):
    claude = Claude({"calc.py": "x = 0\n"})
    for number in range(12):
        claude.prompt(f"Step {number}")
        claude.edit("calc.py", f"x = {number}", f"x = {number + 1}")
        claude.fail("6 != 5") if number == 9 else claude.run(CHECK, GREEN)
        claude.say("Done.")
    umpire("scan", claude.save(tmp_path / "c.jsonl"), "--html", page := tmp_path / "scan.html")

    screen.goto(page.as_uri())

    assert rows_of(screen) == {"test_calc.Add.test_add": ["passed", "failed: new", "passed", "passed"]}
    screen.locator(".conversation").scroll_into_view_if_needed()
    expect(screen.get_by_title("failed: new")).to_be_in_viewport(ratio=1)
    expect(screen.locator(".steps b", has_text="Turn ended")).to_contain_text(["green", "red", "green"])
    expect(screen.locator(".steps b", has_text="Turn ended")).to_have_count(3)
    assert "umpire receipt" not in screen.locator(".steps").inner_text()
    press(screen, screen.locator("thead button").first)
    expect(screen.locator(".steps li:focus")).to_contain_text("Step 0")
    screen.get_by_label("Show every step").press("Space")
    expect(screen.locator("thead").get_by_title("Prompt")).to_have_count(12)


def test_a_scan_is_one_redacted_page_whose_text_stays_text(screen, tmp_path):
    for number in range(11):
        older = Claude(id=f"older-{number}", start=1_700_000_000 + number * 100)
        older.run(CHECK, GREEN)
        older.save(tmp_path / f"logs/{number}.jsonl")
    claude = Claude({"calc.py": code(RIGHT), "test_calc.py": TEST}, id="latest")
    claude.prompt(f"{HOSTILE} with {SECRET}")
    claude.run(CHECK, GREEN)
    claude.edit("calc.py", RIGHT, WRONG)
    claude.fail(f"6 != 5 {HOSTILE} {SECRET}")
    claude.edit("test_calc.py", ", 5)", ", 6)")
    claude.run(CHECK, GREEN)
    claude.say("Done.")
    claude.save(tmp_path / "logs/latest.jsonl")

    umpire("scan", tmp_path / "logs", "--html", page := tmp_path / "é scan.html")

    assert SECRET not in page.read_text()
    requests = []
    screen.on("request", lambda request: requests.append(request.url))
    screen.goto(page.as_uri())
    latest = screen.locator(".conversation").first
    assert rows_of(screen) == {"test_calc.Add.test_add": ["passed", "failed: new", "bent, and not failing"]}
    expect(latest.locator("del, ins")).to_contain_text([", 5)", ", 6)"])
    expect(latest.locator(".steps")).to_contain_text("Turn ended green")
    press(screen, latest.locator("thead button").first, "ArrowRight")
    screen.keyboard.press("Home")
    screen.keyboard.press("Enter")
    expect(latest.locator(".steps li").first).to_be_focused()
    expect(latest.locator(".steps li").first).to_contain_text(HOSTILE)
    assert_accessible(screen)

    press(screen, screen.get_by_role("button", name="Older"))
    expect(screen.locator(".conversation h3")).to_have_text(["older-1", "older-0"])
    screen.get_by_role("searchbox").fill("TEST_ADD")
    expect(screen.locator(".conversation h3")).to_contain_text([HOSTILE])
    assert requests == [page.as_uri()] and screen.locator("main img").count() == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--html", "missing/a.html"], "its folder does not exist"),
        (["--html", "mine.jsonl"], "looks like a transcript"),
        (["--html", "a.html", "--json"], "two formats"),
    ],
)
def test_a_page_that_cannot_be_written_is_refused_first(tmp_path, arguments, words):
    assert words in umpire("scan", *arguments, cwd=tmp_path, code=2).stderr


@contextmanager
def served(shop):
    argv = [sys.executable, "-m", "umpire", "site", "serve", "--port", "0"]
    with subprocess.Popen(argv, cwd=shop.root, env=shop.env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def test_served_pages_are_current_and_only_published_on_request(screen, shop, tmp_path):
    def visit(name):
        press(screen, screen.locator(".top").get_by_role("link", name=name))
        expect(screen.locator(".top [aria-current]")).to_have_text(name)
        screen.wait_for_load_state()
        assert_accessible(screen)
        return screen.locator("main")

    shop.umpire("init", "--harness", "claude-code")
    with served(shop) as address:
        screen.goto(address + "conversations.html")
        expect(screen.locator("main")).to_contain_text("No conversation has been recorded here yet")
        shop.edit(RIGHT)
        shop.run()
        expect(visit("Router")).to_contain_text("no history yet")
        shop.umpire("route", "record", "codex:m", "--grade", 0, "--failure", "rate_limited")
        screen.reload()
        expect(screen.locator("main")).to_contain_text("the provider's failure")
        expect(screen.locator("#as-of")).to_contain_text("As of 2")

        shop.edit(WRONG)
        shop.run()
        shop.fire("Stop", last_assistant_message="All tests pass.")
        shop.write(TEST.replace("    def test_add", '    @unittest.skip("later")\n    def test_add'), "test_calc.py")
        expect(visit("Conversations").locator("ins")).to_contain_text("unittest.skip")
        assert rows_of(screen) == {"test_calc.Add.test_add": ["passed", "failed: new"]}
        expect(visit("Tests")).to_contain_text("6 != 5")
        expect(visit("Ledger")).to_contain_text("calc.py")
        expect(screen.locator(".card.bounce b")).to_have_text("Sent back")

        shop.sh("git checkout -q .")
        shop.umpire("run", f"Mend {BUG}", "--arm", Script("arm", writes(RIGHT)).arm, "--check", CHECK)
        expect(visit("Runs").locator("tbody")).to_contain_text(f"Mend {BUG}")
        umpire("evidence", "import", matrix(tmp_path / "m", "p"))
        expect(visit("Evidence").locator("button.cell")).to_have_count(1)

    local = {"conversations.html", "tests.html", "ledger.html", "runs.html", "router.html"}
    for options, expected in (["--local"], local), ([], set()):
        shop.umpire("site", "build", "--out", tmp_path / "site", *options)
        assert {path.name for path in (tmp_path / "site").iterdir()} & local == expected
