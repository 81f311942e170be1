"""Trials give the router its priors, the router's runs fill the ledger, and the ledger briefs the next arm."""

import tomlkit
from playwright.sync_api import expect

from tests.support.arms import configure
from tests.support.browser import chromium, strict_page
from tests.support.files import write_tree
from tests.support.model import Call, HttpError, Model
from tests.support.shop import BUG, CHECK, RIGHT, WRONG, code
from tests.support.territories import SWITCH, need_territories

FIRST, SECOND = "umpire:first", "umpire:second"
DOWN = HttpError(503, {"error": {"message": "Back soon."}})
READ = Call("Read", {"file_path": "calc.py"})


def edit(old, new):
    return Call("Edit", {"file_path": "calc.py", "old_string": old, "new_string": new})


def test_the_whole_loop(shop, tmp_path):
    need_territories()
    write_tree(tmp_path / "switch", SWITCH)
    repairs = [Call("Bash", {"command": "touch on"}), "Done."]
    fails_a_fix = [READ, edit(BUG, WRONG), Call("Bash", {"command": CHECK}), edit(WRONG, BUG), *[DOWN] * 4]
    repeats_it = [READ, edit(BUG, WRONG), edit(BUG, RIGHT), "Fixed."]
    with Model([*repairs, *fails_a_fix]) as first, Model(["I see nothing wrong.", *repeats_it]) as second:
        models = {"first": first, "second": second}
        profiles = {name: {"model": f"chat:{name}", "base_url": f"{each.url}/v1"} for name, each in models.items()}
        settings = {"route": {"arms": [FIRST, SECOND]}, "retry": {"first_wait_s": 0.01}, "profiles": profiles}
        configure(tomlkit.dumps(settings))

        shop.umpire("bench", "run", tmp_path / "switch", "--arm", FIRST, "--arm", SECOND, "--attempts", 1)
        learned = {each["arm"]: each["passed"] for each in shop.json("route", "learn")["priors"]}
        assert learned == {FIRST: 1, SECOND: 0}
        assert [each["arm"] for each in shop.json("route", "status")["arms"]] == [FIRST, SECOND]

        seed = next(seed for seed in range(99) if shop.json("route", "pick", "--seed", seed)["arm"] == FIRST)
        done = shop.json("run", "Fix add.", "--check", CHECK, "--seed", seed)

    assert [(each["arm"], each["outcome"]["status"]) for each in done["attempts"]] == [
        (FIRST, "unavailable"),
        (SECOND, "completed"),
    ]
    assert (shop.root / "calc.py").read_text() == code(RIGHT)
    briefed, denied = second.requests[1].text, second.requests[3].text
    assert "These fixes already failed" in briefed and "Umpire blocked" in denied

    attempts = shop.json("why", "calc.py")["attempts"]
    assert [(each["verdict"], each["dead_end"]) for each in attempts] == [("passed", False), ("failed", True)]
    arms = {each["arm"]: each for each in shop.json("route", "status")["arms"]}
    assert (arms[FIRST]["cooldown"]["cause"], arms[FIRST]["evidence"]["grades"]) == ("unavailable", 0)
    assert arms[SECOND]["evidence"]["grades"] == 1
    overview = shop.json()
    assert (overview["ledger"]["blocks"], overview["trials"], overview["next"]) == (1, 2, "umpire route status")

    shop.umpire("site", "build", "--out", tmp_path / "public")
    assert not [name for name in ("router.html", "ledger.html") if (tmp_path / "public" / name).exists()]
    shop.umpire("site", "build", "--out", tmp_path / "local", "--local")
    with chromium() as browser, strict_page(browser) as page:
        page.goto((tmp_path / "local/index.html").as_uri())
        expect(page.locator("button.cell")).to_have_text(["?1/1", "?0/1"])
        page.get_by_role("link", name="Router").click()
        expect(page.locator(".lane", has_text=FIRST)).to_contain_text("cooling down: unavailable")
        expect(page.locator("table")).to_contain_text("Back soon.")
        page.get_by_role("link", name="Ledger").click()
        expect(page.locator(".deny")).to_contain_text("6 != 5")
