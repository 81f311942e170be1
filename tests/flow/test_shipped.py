"""The shipped workflows, with the built-in agent and scripted models."""

import pytest
import tomlkit

from tests.flow.steps import diff
from tests.support.arms import configure
from tests.support.model import Call, Model
from tests.support.shop import CHECK, RIGHT, WRONG, code


@pytest.fixture
def cast(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")

    def cast(*models):
        profiles = {f"m{at}": {"model": "chat:m", "base_url": f"{each.url}/v1"} for at, each in enumerate(models)}
        configure(tomlkit.dumps({"route": {"arms": [f"umpire:{name}" for name in profiles]}, "profiles": profiles}))

    return cast


def test_fix(shop, cast):
    with Model([Call("Read", {"file_path": "calc.py"}), diff(WRONG), diff(RIGHT)]) as model:
        cast(model)
        assert shop.umpire("flow", "run", "fix", f"check={CHECK}").stdout == "Changed calc.py, and the check passes.\n"
        assert "nothing to fix" in shop.umpire("flow", "run", "fix").stdout
    assert (shop.root / "calc.py").read_text() == code(RIGHT)
    first, read, again = (each.text for each in model.requests)
    assert "-1 != 5" in first and "def label" in read and "6 != 5" in again
    assert [each["verdict"] for each in shop.json("log")["attempts"]] == ["passed", "failed"]


def test_review(shop, cast, tmp_path):
    (tmp_path / "outside.py").write_text("x\n")
    first = "1. **calc.py:3**: `return a * b` It multiplies,\n   and should add.\n2. calc.py:99: `x` Too far."
    second = (
        "- `calc.py`, line 2: Wrong operator.\n- calc.py:2: `eval(a)` Invented code.\n- ghost.py:1: No file.\n"
        "- ../outside.py:1: Outside.\n- calc.py:1: As in other.py:4, which is not there."
    )
    with Model([first]) as one, Model([second]) as two:
        cast(one, two)
        assert "No tracked file differs from HEAD" in shop.umpire("flow", "run", "review").stdout
        (shop.root / "calc.py").write_text(code(WRONG))
        report = shop.umpire("flow", "run", "review").stdout
    assert all(f"+    return {WRONG}" in each.requests[0].text for each in (one, two))
    assert report == (
        "calc.py:2\n    return a * b\n- It multiplies, and should add. (umpire:m0)\n- Wrong operator. (umpire:m1)\n\n"
        "Left out, as the source does not bear them out: 5 findings.\n"
    )


def test_code_that_looks_like_a_secret_survives_the_way_from_the_model(shop, cast):
    fix = f"{RIGHT}  # token=next_token, password = 'example'"
    with Model([diff(fix)]) as model:
        cast(model)
        shop.umpire("flow", "run", "fix", f"check={CHECK}")
    assert (shop.root / "calc.py").read_text() == code(fix)
