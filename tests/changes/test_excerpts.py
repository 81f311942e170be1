import random

import pytest

from umpire.changes.excerpts import Partial

LINES = [f"line_{number:02} = {number}" for number in range(30)]


@pytest.mark.parametrize("seed", range(50))
def test_overlapping_passages_join_into_the_text_that_they_came_from(seed):
    rng, version = random.Random(seed), Partial()
    first = rng.randrange(28)
    last = first + 2
    version.reveal("\n".join(LINES[first:last]))
    for _ in range(6):
        start = max(0, rng.randrange(first - 3, last))
        end = min(30, max(start + 1, first + 1, rng.randrange(first, last + 4)))
        passage = "\n".join(LINES[start:end])
        if passage not in version.text:
            version.reveal(passage)
        first, last = min(first, start), max(last, end)
    assert version.shown().split("\n")[1:-1] == LINES[first:last]


def test_a_passage_that_comes_to_light_was_in_earlier_versions_too():
    old = Partial()
    old.reveal("return a - b")
    new = old.edited(old.text.replace("-", "*"))
    new.reveal("def add(a, b):\n    return a * b")
    new.reveal("LIMIT = 3")
    assert old.shown() == "\ndef add(a, b):\n    return a - b\nLIMIT = 3\n" == new.shown().replace("*", "-")
