import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.shop import BUG, RIGHT, TEST, WRONG, Shop, code
from umpire.guard.sharing.importing import read_export
from umpire.system.errors import UmpireError


def export(shop, *options):
    return shop.umpire("export", *options).stdout


def receive(shop, text, source="alice", code=0):
    return shop.umpire("import", "-", "--from", source, given=text, code=code)


def rows(shop):
    with closing(sqlite3.connect(shop.ledger)) as connection:
        return [line for line in connection.iterdump() if '"memory"' not in line]


@pytest.fixture(params=["a clone", "another history", "no git"])
def bob(request, shop, tmp_path):
    other = Shop(tmp_path / "bob's é", clone_of=shop if request.param == "a clone" else None)
    if request.param == "no git":
        other.sh("rm -rf .git")
    return other


def test_an_imported_dead_end_denies_and_is_attributed(shop, bob):
    receive(bob, export(shop.fail()))
    bob.run("pip install --no-index --quiet six")
    denied, told = bob.edit("(a*b)  # again")
    assert denied and "6 != 5" in told and "imported from alice" in told
    for shown in (bob.briefing(), *(bob.umpire(*each.split()).stdout for each in ("why calc.py", "log", "report"))):
        assert "imported from alice" in shown
    assert not bob.edit(RIGHT)[0] and bob.errors() == ""


@pytest.mark.parametrize(("name", "text"), [("test_calc.py", TEST.replace("5)", "6)")), ("requirements.txt", "six")])
def test_other_surroundings_get_only_a_note(shop, bob, name, text):
    receive(bob, export(shop.fail()))
    bob.write(text, name)
    denied, told = bob.edit(WRONG)
    assert not denied and "alice" in told


def test_a_clone_that_differed_already_gets_only_a_note(shop, bob):
    bob.write(TEST.replace("5)", "6)"), "test_calc.py")
    bob.sh("git commit -qam six")
    receive(bob, export(shop.fail()))
    assert not bob.edit(WRONG)[0]


def test_unrelated_commits_do_not_matter(shop, tmp_path):
    bob = Shop(tmp_path / "bob", clone_of=shop)
    bob.sh("sed -i.bak 's/return name/return name.title()/' calc.py && git commit -qam title")
    receive(bob, export(shop.fail()))
    assert bob.write((bob.root / "calc.py").read_text().replace(BUG, WRONG))[0]


def test_an_export_holds_source_only_when_asked(shop, tmp_path):
    shop.run(f"sed -i.bak 's/{BUG}/a * b + 0 * len(\"needle\")/' calc.py && python -m unittest")
    assert "needle" not in export(shop) and str(tmp_path) not in export(shop) and "6 != 5" in export(shop)
    assert "needle" in export(shop, "--with-source")


def test_importing_twice_changes_nothing_even_after_an_unblock(shop, bob):
    receive(bob, text := export(shop.fail()))
    bob.umpire("unblock", "calc.py")
    before = rows(bob)
    assert "0 new attempts and 0 retirements" in receive(bob, text).stdout
    assert rows(bob) == before and not bob.edit(WRONG)[0]


def test_retirements_travel_both_ways_and_leave_with_their_source(shop, tmp_path):
    bob = Shop(tmp_path / "bob", clone_of=shop)
    receive(bob, export(shop.fail().fail("a / b")))
    first, second = (each["change"] for each in shop.json("log")["attempts"][::-1])
    shop.umpire("unblock", "calc.py", first)
    bob.umpire("unblock", "calc.py", second)
    from_bob = export(bob)
    receive(bob, export(shop))
    receive(shop, from_bob, "bob")
    assert shop.json("stats")["dead_ends"] == bob.json("stats")["dead_ends"] == 0
    assert "Retired by bob" in shop.umpire("why", "calc.py").stdout

    shop.umpire("clear", "--from", "bob")
    assert shop.edit("a / b")[0] and not shop.edit(WRONG)[0]


def test_a_source_can_be_removed_alone(shop, tmp_path):
    bob = Shop(tmp_path / "bob", clone_of=shop).fail("a / b")
    receive(bob, export(shop.fail()))
    assert "The sources are: alice" in bob.umpire("clear", "--from", "alicia", code=2).stderr
    bob.umpire("clear", "--from", "alice")
    assert bob.edit("a / b")[0] and not bob.edit(WRONG)[0]


def spoil(change):
    def spoiled(document):
        change(document["attempts"][-1])
        return json.dumps(document)

    return spoiled


@pytest.mark.parametrize(
    ("spoiled", "named"),
    [
        (lambda document: json.dumps(document)[:-9], "not valid JSON"),
        (lambda document: "[" * 100_000, "not valid JSON"),
        (lambda document: "{}", "not an export"),
        (lambda document: json.dumps(document | {"version": 2}), "Upgrade Umpire"),
        (lambda document: " " * (33 << 20), "over 32 MiB"),
        (spoil(lambda attempt: attempt.update(at=float("nan"))), "attempts.1.at"),
        (spoil(lambda attempt: attempt.update(files={"../x": ""})), "inside the project"),
        (spoil(lambda attempt: attempt["proof"].update(commit="--output=x")), "proof.commit"),
        (spoil(lambda attempt: attempt["proof"]["parts"][0].update(added=[])), "does not describe a change"),
    ],
)
def test_a_bad_import_is_refused_whole(shop, tmp_path, spoiled, named):
    document = json.loads(export(shop.fail().fail("a / b")))
    bob = Shop(tmp_path / "bob", clone_of=shop)
    assert named in receive(bob, spoiled(document), code=2).stderr
    assert bob.json("log")["attempts"] == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.recursive(
        st.none() | st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)
    )
)
def test_any_shape_of_attempt_is_refused_by_name(value):
    for head in ({"format": "umpire-export"}, {"tool": "regressionledger"}):
        with pytest.raises(UmpireError, match="attempts"):
            read_export(json.dumps(head | {"version": 1, "attempts": [value]}).encode(), "it")


def test_an_export_as_windows_saves_it(shop, tmp_path):
    bob = Shop(tmp_path / "bob", clone_of=shop)
    (path := tmp_path / "mes données.json").write_bytes(export(shop.fail()).replace("\n", "\r\n").encode("utf-16"))
    bob.umpire("import", path, "--from", "alice")
    assert bob.edit(WRONG)[0]


def test_a_regression_ledger_export_is_history(shop):
    entry = {"id": "x1", "ts": 1.7e12, "outcome": "fail", "file": "/their/place/calc.py", "symbol": "add", "tokens": []}
    entry |= {"errorSignature": "6 != 5\x1b[2J password=hunter2222", "preview": code(WRONG)}
    text = json.dumps(
        {"version": 1, "tool": "regressionledger", "attempts": [entry, entry | {"id": "x2", "outcome": "pass"}]}
    )
    assert "2 new attempts" in receive(shop, text, "rl").stdout
    assert "0 new attempts" in receive(shop, text, "rl").stdout
    for shown in (shop.umpire("why", "calc.py").stdout, shop.briefing()):
        assert "6 != 5" in shown and WRONG in shown and "from rl" in shown
        assert "\x1b" not in shown and "hunter2" not in shown
    assert shop.edit(WRONG) == (False, "")
    shop.run()
    assert shop.errors() == ""


def test_a_later_regression_ledger_export_updates_its_attempts(shop):
    def send(**fields):
        entry = {"id": "x", "ts": 1.7e12, "file": "calc.py"} | fields
        receive(shop, json.dumps({"version": 1, "tool": "regressionledger", "attempts": [entry]}))
        return [(each["verdict"], each["dead_end"]) for each in shop.json("why", "calc.py")["attempts"]]

    assert send(outcome="pending") == [("pending", False)]
    assert send(outcome="fail") == [("failed", True)]
    assert send(outcome="fail", retiredAt=1.8e12) == [("failed", False)]


def test_importing_again_after_a_fetch_lets_it_deny(tmp_path):
    alice = Shop(tmp_path / "alice", {f"data/{number}.json": "{}" for number in range(450)})
    bob = Shop(tmp_path / "bob", clone_of=alice)
    alice.sh("git commit -q --allow-empty -m unpushed")
    text = export(alice.fail())
    assert "fetch and import again" in receive(bob, text).stdout
    assert "may have changed" in bob.edit(WRONG)[1]
    bob.sh("git checkout -- . && git fetch")
    receive(bob, text)
    assert bob.edit(WRONG)[0]


def test_an_import_says_what_it_could_not_place(shop, tmp_path):
    document = json.loads(export(shop.fail())) | {"retirements": [{"attempt": "a" * 12, "at": 1.0, "receipt": ""}]}
    (other := Shop(tmp_path / "other")).sh("git rm -q calc.py && git commit -qm gone")
    said = receive(other, json.dumps(document)).stdout
    assert "attempts that are not here: 1" in said and "files that are not here: 1" in said


def test_exported_tokens_are_too_coarse_to_look_up(shop):
    (attempt,) = json.loads(export(shop.fail("a * 4217 + len('gold')")))["attempts"]
    assert max(token for part in attempt["proof"]["parts"] for each in part["added"] for token in each["tokens"]) < 64
