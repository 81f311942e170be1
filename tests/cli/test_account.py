"""What a person sees of the account: `receipt`, `tests`, `status`, `why`, `rewind`, `off` and `on`."""

import pytest

from tests.support.shop import BUG, RIGHT, TEST, WRONG, Shop, code

LABEL_TEST = """import os
import unittest

from calc import label


class Label(unittest.TestCase):
    def test_label(self):
        self.assertEqual(label("tea"), "tea")

    def test_luck(self):
        self.assertFalse(os.path.exists("../unlucky"))
"""
SHOUTING = code(BUG).replace("return name", "return name.upper()")
SKIPPED = TEST.replace("    def test_add", "    @unittest.skip('<b>later</b> | ``` @all')\n    def test_add")


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path / "shop", {"test_label.py": LABEL_TEST})
    shop.briefing()
    shop.run()
    return shop


def test_the_receipt_gives_each_failure_its_origin_and_evidence(shop):
    shop.write(SHOUTING)
    assert shop.json("receipt")["unchecked"] == ["calc.py"]
    shop.run()
    receipt = shop.json("receipt")
    assert (receipt["state"], receipt["unchecked"]) == ("red", [])
    assert {(failure["test"], failure["origin"], *failure["files"]) for failure in receipt["failures"]} == {
        ("test_calc.Add.test_add", "already"),
        ("test_label.Label.test_label", "new", "calc.py"),
    }
    assert "It passed moments ago, and calc.py changed since." in shop.umpire("receipt").stdout
    status = shop.umpire().stdout
    assert status == shop.umpire("status").stdout
    assert status.split()[:2] == ["Work", "red:"] and "arm" not in status.lower().split()


@pytest.mark.parametrize("through_the_shell", [False, True])
def test_the_receipt_shows_a_changed_expectation(shop, through_the_shell):
    if through_the_shell:
        script = "import pathlib; f = pathlib.Path('test_calc.py'); f.write_text(f.read_text().replace(', 5', ', -1'))"
        shop.run(f'python -c "{script}"')
    else:
        shop.write(TEST.replace(", 5", ", -1"), "test_calc.py")
    shop.run()
    (bend,) = shop.json("receipt")["bent"]
    assert bend["rule"] == "expectation"
    assert (bend["before"], bend["after"]) == ("self.assertEqual(add(2, 3), 5)", "self.assertEqual(add(2, 3), -1)")


def test_going_back_to_files_that_failed_is_not_green(shop):
    shop.write(code(RIGHT))
    shop.run()
    assert shop.json("receipt")["state"] == "green"
    shop.write(code(BUG))
    receipt = shop.json("receipt")
    assert (receipt["state"], receipt["unchecked"]) == ("unchecked", ["calc.py"])


def test_going_back_to_files_that_passed_is_green_and_shows_that_pass(shop):
    for expression in RIGHT, WRONG:
        shop.write(code(expression))
        shop.run()
    shop.write(code(RIGHT))
    receipt = shop.json("receipt")
    assert (receipt["state"], [check["verdict"] for check in receipt["checks"]]) == ("green", ["pass"])


def test_the_markdown_keeps_a_test_s_text_as_text(shop):
    shop.write(SKIPPED, "test_calc.py")
    shop.run()
    markdown = shop.umpire("receipt", "--markdown").stdout
    assert "`test_calc.Add.test_add` is now skipped" in markdown
    assert markdown.endswith("``````diff\n+ @unittest.skip('<b>later</b> | ``` @all')\n``````\n")


def test_tests_lists_the_failing_and_the_flaky(shop):
    (shop.root.parent / "unlucky").touch()
    assert "flaky" in shop.run()[1]
    listed = [(test["test"], test["flaky"], test["failures"], test["runs"]) for test in shop.json("tests")["tests"]]
    assert sorted(listed) == [("test_calc.Add.test_add", False, 2, 2), ("test_label.Label.test_luck", True, 1, 2)]
    assert [test["test"] for test in shop.json("tests", "--flaky")["tests"]] == ["test_label.Label.test_luck"]


def test_why_takes_a_file_a_name_a_test_an_id_or_nothing(tmp_path):
    shop = Shop(tmp_path / "shop", {"calc.py": "from lib.sums import add\n", "lib/sums.py": code(BUG)})
    assert "no ruling" in shop.umpire("why").stdout
    for expression in WRONG, BUG, WRONG:
        shop.write(code(expression), "lib/sums.py")
        shop.run()
    latest = shop.json("why")
    assert latest["ruling"]["rule"] == "repeat"
    change = latest["attempts"][0]["change"]
    for subject in "lib/sums.py", "sums.py", "test_add", change[:8]:
        assert change in [attempt["change"] for attempt in shop.json("why", subject)["attempts"]], subject
    assert "No file, test or id called `test_nothing`" in shop.umpire("why", "test_nothing").stdout


def test_off_pauses_the_guard_and_is_the_human_s(shop):
    shop.fail()
    assert shop.fire("PreToolUse", tool_name="Bash", tool_input={"command": "umpire off"})[0]
    shop.umpire("off")
    assert "off" in shop.umpire().stdout
    assert shop.edit(WRONG) == (False, "")
    shop.edit(BUG)
    shop.umpire("on")
    assert shop.edit(WRONG)[0]


def test_rewind_goes_back_and_can_be_taken_back(shop):
    good = "\ufeff" + code(RIGHT).replace("\n", "\r\n")
    shop.write(good)
    shop.run()
    shop.edit(WRONG)
    shop.write("DRAFT = 1\n", "new é.py")
    shop.sh("rm test_label.py")
    shop.run()
    passed = next(tree for tree in shop.json("rewind")["trees"] if tree["checks"][0]["verdict"] == "pass")
    assert "+    return a + b" in shop.umpire("rewind", passed["id"][:8]).stdout
    assert (shop.root / "calc.py").read_text() == code(WRONG)

    shop.write("DRAFT = 2\n", "new é.py")
    saved = shop.json("rewind", passed["id"], "--apply")["saved"]
    assert (shop.root / "calc.py").read_bytes() == good.encode()
    assert shop.sh("git status --porcelain").stdout == " M calc.py\n"

    shop.umpire("rewind", saved, "--apply")
    assert (shop.root / "calc.py").read_text() == code(WRONG)
    assert (shop.root / "new é.py").read_text() == "DRAFT = 2\n"
    assert not (shop.root / "test_label.py").exists()


def test_rewind_leaves_a_file_that_it_does_not_hold_exactly(shop):
    secret = 'KEY = "ghp_' + "a1B2" * 9 + '"\n'
    shop.write(secret, "keys.py")
    shop.edit(RIGHT)
    shop.run()
    passed = shop.json("rewind")["trees"][0]["id"]
    shop.write("KEY = None\n", "keys.py")
    shop.edit(WRONG)
    result = shop.json("rewind", passed, "--apply")
    assert (result["restored"], result["left"]) == (["calc.py"], ["keys.py"])
    assert (shop.root / "keys.py").read_text() == "KEY = None\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rewind", "--apply"], "needs the id"),
        (["rewind", "nonsense"], "No version has the id"),
        (["receipt", "--json", "--markdown"], "not both"),
        (["baseline", "--at", "nonsense", "--", "true"], "not a commit"),
    ],
)
def test_bad_input_names_its_cause(shop, arguments, cause):
    assert cause in shop.umpire(*arguments, code=2).stderr
