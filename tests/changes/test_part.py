"""What must hold for any change to a definition."""

import json

from hypothesis import assume, given
from hypothesis import strategies as st

from umpire.changes.syntax.outline import Outline
from umpire.changes.syntax.part import Part, Relation, make_part

LINES = ["a = 1", "a = 2", "b = a + c", "b = a - c", "f(a, b)", "f(b, a)", "if a: g()", "if b: g()", "return a"]
BODIES = st.lists(st.sampled_from(LINES), max_size=6)


def statements(lines):
    return Outline("a.py", "def f():\n    start()\n" + "".join(f"    {line}\n" for line in lines)).statements("f")


@given(BODIES, BODIES)
def test_a_change_is_in_its_result_and_not_in_its_start(old, new):
    assume(old != new)
    before, after = statements(old), statements(new)
    part = Part.from_json(json.loads(json.dumps(make_part("a.py", "f", before, after, [before]).to_json())))
    assert part.relation(before, after, 0.9) == Relation.SAME and part.is_made_by(before)
    assert not part.is_made_by(after)
    assert part.relation(after, before, 0.9) == Relation.UNRELATED, "undoing it is never a repeat"


@given(BODIES, BODIES)
def test_an_undo_is_no_change(origin, attempt):
    assert make_part("a.py", "f", statements(attempt), statements(origin), [statements(origin)]) is None
