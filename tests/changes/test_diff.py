from hypothesis import given
from hypothesis import strategies as st

from umpire.changes.diff import align, hunks

SEQUENCES = st.text("abc", max_size=14)


def longest_common(old, new):
    row = [0] * (len(new) + 1)
    for left in old:
        above, row = row, [0]
        for at, right in enumerate(new):
            row.append(above[at] + 1 if left == right else max(row[-1], above[at + 1]))
    return row[-1]


@given(SEQUENCES, SEQUENCES)
def test_the_alignment_is_a_longest_common_subsequence(old, new):
    pairs = align(old, new)
    assert all(old[left] == new[right] for left, right in pairs.items())
    assert list(pairs) == sorted(pairs)
    assert list(pairs.values()) == sorted(set(pairs.values()))
    assert len(pairs) == longest_common(old, new)


@given(SEQUENCES, SEQUENCES)
def test_the_hunks_turn_one_into_the_other(old, new):
    result = old
    for gone, came in reversed(hunks(old, new)):
        result = result[: gone.start] + new[came.start : came.stop] + result[gone.stop :]
    assert result == new


def test_wholly_different_sequences_are_one_hunk():
    assert hunks(range(5000), range(5000, 9000)) == [(range(5000), range(4000))]
