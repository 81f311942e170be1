"""Each real harness through `run_arm`, against a scripted model."""

import pytest

from tests.support import claude_code, codex, copilot, gemini, gptme, opencode, real_arms
from tests.support.calculator import BLOCKED, BRIEFED, BUG, CHECK, NOTED, WRONG, Calculator, source
from tests.support.files import bash, write_tree
from tests.support.model import Call, HttpError
from tests.support.programs import mostly_thorough
from tests.support.wire import INPUT_TOKENS
from umpire.failures.kinds import Kind
from umpire.guard import Guard
from umpire.harnesses.running.headless import GRACE_S

DRIVERS = {each.ARM.partition(":")[0]: each for each in (claude_code, codex, copilot, gemini, gptme, opencode)}
RIGHT, EARLIER = "    return a + b", "    return max(a, b)"
# Longer than an argument may be, with all that a harness might take for an order of its own.
AWKWARD = '/help -x "it\'s" $HOME `id` see @notes.txt and @pytest.fixture\n' + "- a line of é\n" * 10_000 + "THE END"
LIMITED = HttpError(
    429, {"error": {"type": "rate_limit_error", "code": 429, "message": "Slow down"}}, {"Retry-After": "1"}
)


@pytest.fixture
def calc(tmp_path):
    (root := tmp_path / "calc").mkdir()
    write_tree(root, {"notes.txt": "NOT FOR THE MODEL"})
    return Calculator(root)


def edit(driver, path, old, new):
    return [*([claude_code.read(path)] if driver is claude_code else []), driver.edit(path, old, new)]


def last_request(tried):
    return max((request.text for request in tried.run.requests), key=len)


@pytest.mark.parametrize("name", DRIVERS)
def test_a_fix_in_a_new_worktree_is_guarded_without_init(calc, home, name):
    driver, tree = DRIVERS[name], calc.root.with_name("tree")
    Guard(calc.root).after_command(CHECK, 1, calc.check())
    calc.fail(EARLIER)
    bash(f"git worktree add -q {tree}", calc.root)
    file, secrets = tree / "calc.py", {"STRIPE_SECRET_KEY": "not-its-own", "XAI_API_KEY": "not-its-own"}
    steps = [
        *edit(driver, file, BUG, WRONG),
        driver.bash(CHECK),
        driver.bash("env | grep -c not-its-own > ../tree/seen.txt; git show HEAD:calc.py > calc.py"),
        *edit(driver, file, BUG, WRONG),
        *edit(driver, file, BUG, RIGHT),
        "Fixed it.",
    ]

    tried = real_arms.try_once(driver, tree, steps, job={"prompt": AWKWARD}, home=home, env=secrets)

    assert (tried.envelope.failure, tried.envelope.result) == (None, "Fixed it.")
    assert file.read_text() == source(RIGHT)
    heard = last_request(tried)
    assert (heard.count(BRIEFED), heard.count(BLOCKED)) == (1, 1)
    assert AWKWARD in heard.replace("\\@notes", "@notes") and "NOT FOR THE MODEL" not in heard
    assert calc.counts()[:3] == (3, 2, 1)
    assert sum(CHECK in line for line in tried.progress) == 1
    assert tried.envelope.usage.input_tokens >= len(steps) * INPUT_TOKENS
    assert (tree / "seen.txt").read_text() == "0\n"
    assert bash("git status --short --ignored", tree).stdout == " M calc.py\n?? seen.txt\n"
    assert {path: (home / path).read_text() for path in driver.SETTINGS} == driver.SETTINGS


@pytest.mark.parametrize("name", DRIVERS)
def test_a_rate_limit_is_typed_and_its_requests_are_counted(calc, name):
    driver = DRIVERS[name]
    eager = {path: text.replace("_retries = 0", "_retries = 9") for path, text in driver.SETTINGS.items()}
    eager = {path: text.replace('"maxAttempts": 1', '"maxAttempts": 9') for path, text in eager.items()}
    env = {"CLAUDE_CODE_MAX_RETRIES": "9", "GPTME_LLM_MAX_RETRIES": "9"}

    tried = real_arms.try_once(driver, calc.root, [LIMITED] * 20, settings=eager, env=env)

    asked = sum(bool(request.body.get("tools")) for request in tried.run.requests)
    assert (tried.envelope.failure.kind, tried.envelope.failure.http_status) == (Kind.RATE_LIMITED, 429)
    assert tried.envelope.attempts == asked == (4 if name in ("copilot", "opencode") else 1)


@pytest.mark.parametrize("name", mostly_thorough(DRIVERS))
def test_hooks_that_are_installed_too_say_and_record_nothing_twice(calc, home, name):
    driver = DRIVERS[name]
    write_tree(home, driver.SETTINGS)
    calc.init(name)
    calc.fail("    return a + 1")

    steps = [*edit(driver, calc.file, BUG, "    return a + 7"), driver.bash(CHECK)]
    heard = last_request(real_arms.try_once(driver, calc.root, steps, home=home))

    assert (heard.count(BRIEFED), heard.count(NOTED), calc.counts()) == (1, 1, (2, 2, 0, 1))


@pytest.mark.parametrize("name", mostly_thorough(DRIVERS))
def test_an_empty_reply_is_nobody_s_fault(calc, name):
    failure = real_arms.try_once(DRIVERS[name], calc.root, [""] * 20).envelope.failure
    assert failure.kind.counts_as == "unavailable"


@pytest.mark.parametrize("name", mostly_thorough(DRIVERS))
def test_a_harness_that_stays_alive_is_ended_after_its_result(calc, name):
    driver = DRIVERS[name]
    table = driver.arm_table()
    table["command"] = ["sh", "-c", '"$@"; sleep 30; touch waited', "sh", *table["command"]]
    steps = ["Done.", Call("complete", {})] if driver is gptme else ["Done."]

    envelope = real_arms.try_once(driver, calc.root, steps, config={"arms": {name: table}}).envelope

    assert (envelope.failure, envelope.result) == (None, "Done.")
    assert not (calc.root / "waited").exists()


def test_claude_code_s_background_work_outlives_its_first_result(calc):
    slow = claude_code.bash(f"sleep {GRACE_S + 4}; touch finished", run_in_background=True)
    envelope = real_arms.try_once(claude_code, calc.root, [slow, "Started.", "It has finished."]).envelope
    assert envelope.result == "It has finished." and (calc.root / "finished").exists()


@pytest.mark.parametrize("name", ["codex", "opencode"])
def test_a_default_model_is_priced_as_the_one_that_was_used(calc, name):
    settings = {".config/opencode/opencode.json": f'{{"model": "scripted/{opencode.PATCH_MODE}"}}'}
    usage = real_arms.try_once(DRIVERS[name], calc.root, ["Done."], arm=name, settings=settings).envelope.usage
    assert usage.cost_is_estimate and usage.cost_usd > 0
