import html.parser
import json
import re

import pytest

from tests.support.shop import BUG, RIGHT, TEST, WRONG, Shop, code


def test_why_tells_a_file_s_story(shop):
    shop.fail().edit(RIGHT)
    shop.run()
    passed, failed = shop.json("why", "calc.py")["attempts"]
    assert shop.umpire("why", "./calc.py").stdout == (
        "calc.py: 2 attempts, 1 live dead end\n\n"
        f"{passed['id'][:8]}  passed     calc.py  moments ago · claude-code\n"
        "  - return a * b\n  + return a + b\n  $ python -m unittest\n\n"
        f"{failed['change'][:8]}  failed     calc.py (add)  moments ago · claude-code\n"
        "  - return a - b\n  + return a * b\n  $ python -m unittest\n"
        "  test_calc.Add.test_add: AssertionError: 6 != 5\n\n"
        "To let a dead end through: umpire unblock ./calc.py [ID]\n"
    )
    assert (failed["dead_end"], failed["failed"], bool(failed["solved_at"])) == (True, ["test_calc.Add.test_add"], True)


def test_a_dead_end_is_shown_without_the_debugging_beside_it(shop):
    shop.write(code(WRONG).replace("    return", "    print(a)\n    return"))
    shop.run()
    assert shop.json("log")["attempts"][0]["files"] == [
        {"path": "calc.py", "preview": "- return a - b\n+ return a * b"}
    ]


def test_log_groups_by_error(shop):
    shop.fail().fail("b * a").fail("a / b")
    assert [len(each["attempts"]) for each in shop.json("log", "--by-error")["errors"]] == [2, 1]
    assert shop.umpire("log", "--by-error").stdout.startswith("2 fixes: test_calc.Add.test_add: AssertionError: 6 != 5")
    assert shop.json("log", "test_calc.py")["attempts"] == []
    assert len(shop.json("log", "-n", "2")["attempts"]) == 2


def test_stats_lists_every_kind_of_decision(shop):
    shop.fail("a * b + 1").edit("a * b + 1")
    shop.edit("a * b + 2")
    shop.umpire("config", "set", "mode", "warn")
    assert not shop.edit("a * b + 1")[0]
    stats = shop.json("stats")
    assert (stats["blocks"], stats["would_be_blocks"], stats["notes"]) == (1, 1, 1)
    assert [(each["kind"], each["rule"], each["path"]) for each in stats["decisions"]] == [
        ("would_deny", "repeat", "calc.py"),
        ("note", "literals", "calc.py"),
        ("deny", "repeat", "calc.py"),
    ]
    assert "1 block, 1 would-be block, 1 note" in shop.umpire("stats").stdout


def test_the_unblock_command_in_a_denial_frees_that_dead_end_alone(shop):
    told = shop.fail().fail("a / b").edit(WRONG)[1]
    assert shop.sh(told.rpartition("run: ")[2]).returncode == 0
    assert shop.edit("a / b")[0] and not shop.edit(WRONG)[0]
    assert "no live dead end has the id `zz`" in shop.umpire("unblock", "calc.py", "zz", code=2).stderr


def test_clear_asks_first(shop):
    assert "--yes" in shop.fail().umpire("clear", code=2).stderr
    assert shop.umpire("clear", "--yes").stdout == "Forgot 1 attempt.\n"
    assert b"6 != 5" not in shop.ledger.read_bytes()
    assert shop.edit(WRONG) == (False, "")


@pytest.mark.parametrize(("name", "named"), [("/etc/hosts", "outside the project"), (".", "is a folder")])
def test_a_wrong_file_is_named(shop, name, named):
    assert named in shop.umpire("why", name, code=2).stderr


def test_outside_a_project(shop):
    done = shop.sh("umpire log", cwd=shop.root.parent)
    assert done.returncode == 2 and "Run `umpire init`" in done.stderr


def test_the_report_keeps_stored_text_as_text(tmp_path):
    hostile = "`` <script>alert(1)</script><img src=x> [a](b) |"
    shop = Shop(tmp_path / "shop", {"test_calc.py": TEST.replace(", 5)", f", 5, '{hostile}')")})
    for expression in (WRONG, "b * a", f"a * b + 0 * len('{hostile}')"):
        shop.fail(expression)
    assert shop.edit(WRONG)[0] and (shop.root / "calc.py").read_text() == code(BUG)

    from markdown_it import MarkdownIt

    shop.umpire("report", "--html", tmp_path / "r.html")
    for page in (MarkdownIt().render(shop.umpire("report").stdout), (tmp_path / "r.html").read_text()):
        tags, parser = set(), html.parser.HTMLParser()
        parser.handle_starttag = lambda tag, attributes, tags=tags: tags.add(tag)
        parser.feed(page)
        assert not tags & {"script", "img", "a", "link", "iframe"}
        assert "3 fixes, one error" in page and re.search("(?i)blocked", page) and "&lt;script&gt;" in page
    assert "its folder does not exist" in shop.umpire("report", "--html", "no/r.html", code=2).stderr


def test_an_empty_ledger_has_empty_answers(shop):
    for command in ("why calc.py", "log", "log --by-error", "report"):
        assert re.search("No (failed )?attempt", shop.umpire(*command.split()).stdout)
    assert json.loads(shop.umpire("export").stdout)["attempts"] == []
