from random import Random

from umpire.agent.globs import path_matcher, path_matches

NAMES = ["a", "b.py", "test_a.py", "[id]", "tests", ".x"]
PARTS = [*NAMES, "*", "**", "*.py", "test_*.{py,js}", "?", "[ab]"]


def test_a_matcher_agrees_with_trying_each_pattern():
    draw, outcomes = Random(1), set()
    for _ in range(500):
        patterns = [
            draw.choice(["", "./"])
            + "/".join(draw.choices(PARTS, k=draw.choice([1, 1, 2, 3])))
            + draw.choice(["", "/"])
            for _ in range(draw.randrange(4))
        ]
        path = "/".join(draw.choices(NAMES, k=draw.randint(1, 3)))
        outcomes.add(expected := any(path_matches(pattern, path) for pattern in patterns))
        assert path_matcher(patterns)(path) == expected, (patterns, path)
    assert outcomes == {True, False}
