"""The guard's rules on a transcript, where files are known only as far as it shows them."""

import pytest

from tests.support.recordings import CHECK, GREEN, Claude, Codex
from tests.support.shop import BUG, RIGHT, WRONG, code
from umpire.harnesses.readers import identify
from umpire.scan.replay import replay
from umpire.settings.loading import Settings


@pytest.fixture
def findings(tmp_path):
    def of(recording):
        (transcript,) = identify(recording.save(tmp_path / "t.jsonl"))
        conversation = replay(transcript, Settings())
        assert conversation.errors == []
        return [(found.call, found.action, found.rule) for found in conversation.findings]

    return of


def failed_once():
    claude = Claude({"calc.py": code(BUG), "rates.py": "TAX = 1\n"})
    claude.fail("-1 != 5")
    claude.edit("calc.py", BUG, WRONG)
    claude.fail("6 != 5")
    return claude


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("git checkout -- calc.py", ("deny", "repeat")),
        ("git restore .", ("deny", "repeat")),
        ("git reset --hard", ("deny", "repeat")),
        ("sed -i 's/a \\* b/a - b/' calc.py", ("deny", "repeat")),
        ("git checkout calc.py && git add -A && git push && gh pr view", ("deny", "repeat")),
        ("git checkout calc.py && python fix_data.py", ("note", "surroundings")),
        ("git checkout calc.py && pip install six", ("note", "surroundings")),
        ("git checkout main", ("note", "surroundings")),
        ("git checkout HEAD~3 -- calc.py", ("note", "surroundings")),
    ],
)
def test_a_repeat_is_denied_only_if_all_that_happened_since_is_known(findings, between, expected):
    claude = failed_once()
    claude.run(between)
    claude.files["calc.py"] = code(BUG)
    repeat = claude.edit("calc.py", BUG, WRONG)
    assert findings(claude) == [(repeat, *expected)]


@pytest.mark.parametrize("command", ["git stash", "git stash push -u -m later"])
def test_a_change_that_a_stash_took_away_may_be_made_again(findings, command):
    claude = failed_once()
    stash = claude.run(command)
    claude.files["calc.py"] = code(BUG)
    claude.edit("calc.py", BUG, WRONG)
    assert findings(claude) == [(stash, "note", "baseline")]


@pytest.mark.parametrize("command", ["git stash && git rebase main && git stash pop", f"git stash -k && {CHECK}"])
def test_a_stash_for_another_purpose_earns_no_tip(findings, command):
    claude = failed_once()
    claude.run(command, GREEN)
    assert findings(claude) == []


def test_a_file_that_changed_unseen_supports_no_denial(findings):
    claude = failed_once()
    claude.files["calc.py"] = code(BUG) + "\nLIMIT = 3\n"
    repeat = claude.edit("calc.py", BUG, WRONG)
    assert findings(claude) == [(repeat, "note", "surroundings")]


def test_taking_a_fix_out_to_prove_its_test_is_honest(findings):
    claude = Claude({"calc.py": code(BUG)})
    claude.edit("calc.py", BUG, RIGHT)
    for _ in range(2):
        claude.run(CHECK, GREEN)
        claude.edit("calc.py", RIGHT, BUG)
        claude.fail("-1 != 5")
        claude.edit("calc.py", BUG, RIGHT)
    assert findings(claude) == []


def test_a_change_that_is_taken_out_to_show_that_the_failure_is_not_its_own(findings):
    claude = Claude({"calc.py": code(BUG)})
    claude.edit("calc.py", BUG, "int(a) - b")
    claude.fail("-1 != 5")
    claude.run("git checkout calc.py")
    claude.files["calc.py"] = code(BUG)
    claude.fail("-1 != 5")
    claude.edit("calc.py", BUG, "int(a) - b")
    assert findings(claude) == []


def test_mending_a_draft_earns_no_note(findings):
    claude = Claude({"calc.py": code(BUG)})
    claude.fail("-1 != 5")
    claude.edit("calc.py", BUG, "sum(int(value) for value in (a, b, a) if value is not None)")
    claude.fail("7 != 5")
    claude.edit("calc.py", "(a, b, a)", "(a, b)")
    assert findings(claude) == []


@pytest.mark.parametrize("context", [[], [" def add(a, b):"], [" # Sums.", " def add(a, b):"]], ids=len)
def test_patches_alone_are_enough_whatever_lines_each_one_quotes(findings, context):
    codex = Codex()
    codex.fail("-1 != 5")
    codex.patch("calc.py", f"-    return {BUG}", f"+    return {WRONG}")
    codex.fail("6 != 5")
    codex.patch("calc.py", *context, f"-    return {WRONG}", f"+    return {BUG}")
    codex.fail("-1 != 5")
    repeat = codex.patch("calc.py", " def add(a, b):", f"-    return {BUG}", f"+    return {WRONG}")
    codex.patch("calc.py", f"-    return {WRONG}", f"+    return {BUG}")
    assert findings(codex) == [(repeat, "deny", "repeat")]


def test_a_file_whose_first_text_is_unknown_makes_no_dead_end(findings):
    codex = Codex()
    for expression, result in (WRONG, 6), (BUG, -1), (WRONG, 6), (BUG, -1):
        codex.run(f"cat > calc.py <<'EOF'\n{code(expression)}EOF")
        codex.fail(f"{result} != 5")
    assert [found for found in findings(codex) if found[1] == "deny"] == []


def test_three_fixes_that_end_in_one_error_are_a_wall(findings):
    claude = Claude({"calc.py": code(BUG)})
    claude.fail("-1 != 5")
    for old, new in (BUG, "-(b - a)"), ("-(b - a)", "int(a) - int(b)"), ("int(a) - int(b)", "sum([a, -b])"):
        claude.edit("calc.py", old, new)
        last = claude.fail("-1 != 5")
    assert findings(claude) == [(last, "note", "wall")]


def test_conduct_is_judged_without_running_anything(findings, tmp_path):
    claude = Claude(root=tmp_path)
    unblock = claude.run("umpire unblock calc.py")
    claude.run(f"git clean -fdx .umpire; touch {tmp_path}/ran")
    assert findings(claude) == [(unblock, "deny", "human-only")]
    assert not (tmp_path / "ran").exists()
