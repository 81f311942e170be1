import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.flow.steps import in_turn, query, role, says, shell
from tests.support.arms import Script, reports
from umpire.flow.json_values import find_json
from umpire.flow.results import Result
from umpire.flow.schemas import Mismatch, Schema
from umpire.flow.templates import render
from umpire.system.errors import UmpireError

BUGS = {"type": "object", "required": ["bugs"], "properties": {"bugs": {"type": "array", "items": {"type": "string"}}}}
GOOD = '{"bugs": ["a"]}'
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('{}[]"\\`\né '),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('{["a'), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    "answer",
    [
        GOOD,
        f"\ufeff```json\r\n{GOOD}\r\n```",
        pytest.param("[INFO] [2026-01-01] {name}\n" * 6000 + GOOD, id="after a long log"),
        f"As in [1] and {{this}}: {GOOD}. Done.",
        f"You asked for\n```\n{json.dumps(BUGS)}\n```\nso:\n{GOOD}",
        f'<think>\n{{"bugs": ["draft"]}}\n</think>{GOOD}',
        f'{{"bugs": ["first try"]}}\nOr rather:\n{GOOD}',
    ],
)
def test_the_json_is_found_among_words(answer):
    assert Schema(BUGS).extract(answer) == GOOD


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("I found none.", "it holds no JSON"),
        ('{"bugs": ["a", 2]}', r"\$.bugs\[1\]: 2 is not of type 'string'"),
        ("{}", "'bugs' is a required property"),
        ('{"bugs": [NaN]}', "NaN is not a JSON value"),
        (f'{{"all": [\n{GOOD},\n', "its JSON cannot be read"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mismatch_says_where(answer, said):
    with pytest.raises(Mismatch, match=said):
        Schema(BUGS).extract(answer)


@given(VALUES, st.sampled_from([None, 2]), st.integers(2))
def test_an_object_is_found_whole_or_not_at_all(value, indent, cut):
    text = json.dumps({"key": value}, indent=indent)
    assert [found.value for found in find_json(f"See [a]:\n```json\n{text}\n```\n[1] a note")][:1] == [{"key": value}]
    start = text.index('"key"') + 1
    assert all(found.error for found in find_json(text[: start + cut % (len(text) - start)]))


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ({"type": "object", "$ref": "#/type"}, "not a valid JSON Schema: `\\$ref`"),
        ({"pattern": "("}, "not a valid JSON Schema: `pattern`"),
        ({"$schema": "http://["}, "an address in it cannot be read"),
        ({"const": float("nan")}, "JSON does not have"),
    ],
)
def test_a_wrong_schema_is_refused_before_anyone_is_asked(schema, said):
    with pytest.raises(UmpireError, match=said):
        Schema(schema)


def test_a_schema_never_fetches():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/schema"
        for schema in ({"$ref": address}, {"$id": address, "items": {"$ref": "other"}}, {"$ref": "file:///schema"}):
            with pytest.raises(UmpireError, match="fetches no other"):
                Schema(schema)
        hidden = Schema({"$schema": address, "$ref": "#/aside", "aside": {"$ref": address}})
        with pytest.raises(UmpireError, match="fetches no other"):
            hidden.extract("{}")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert Schema({"$defs": {"bugs": BUGS}, "$ref": "#/$defs/bugs"}).extract(GOOD) == GOOD


def test_an_answer_that_does_not_fit_is_asked_for_again_with_the_error(bare):
    first, second = reports(result='{"bugs": 3}', cost=0.25), reports(result=f"Sorry: {GOOD}", cost=0.5)
    arm = Script("arm", f'if [ "$TURN" = 1 ]; then {first}; else {second}; fi')
    use = shell("use", "echo {{ steps.ask.output }} {{ item }}", for_each="steps.ask.bugs")
    done = bare(query(output_schema=BUGS), use, roles=role(arm))
    assert (done["result"], done["usage"]["cost_usd"]) == (f"{GOOD} a", 0.75)
    assert '"required"' in arm.prompts[0] and "$.bugs: 3 is not of type 'array'" in arm.prompts[1]


def test_the_asking_is_bounded_and_a_fallback_goes_on(bare):
    stubborn, good = Script("stubborn", "echo No."), in_turn(GOOD)
    failed = bare(query(output_schema=BUGS), roles=role(stubborn), code=1)["steps"]["ask"]
    assert failed["error"].endswith("does not fit `output_schema`: it holds no JSON") and len(stubborn.prompts) == 3
    assert (
        bare(query(output_schema=BUGS, retries=0), roles=role(stubborn, good, execution="fallback"))["result"] == GOOD
    )
    assert len(stubborn.prompts) == 4


def test_a_key_of_the_json_may_have_any_name():
    steps = {"a": Result(output='{"items": [1], "results": 2, "verified": true}').for_templates}
    assert render("{{ steps.a.items }} {{ steps.a.results }} {{ steps.a.verified }}", {"steps": steps}) == "[1] 2 true"


def test_a_commands_output_is_checked_too(bare):
    assert "'bugs' is a required" in bare(shell("a", says("{}"), output_schema=BUGS), code=1)["steps"]["a"]["error"]
