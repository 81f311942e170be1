"""Sequence alignment (Myers). The matches that `difflib` finds are not the longest."""

from collections.abc import Hashable, Sequence

_MAX_EDITS = 400  # past this, the differing middle counts as replaced whole


def common_edges(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """The lengths of the common prefix, and of the common suffix of what is left."""
    most, head, tail = min(len(old), len(new)), 0, 0
    while head < most and old[head] == new[head]:
        head += 1
    while tail < most - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """A longest common subsequence, as ascending positions in `old` mapped to positions in `new`."""
    head, tail = common_edges(old, new)
    pairs = {at: at for at in range(head)}
    # An item that only one side has can be in no match. Leaving those out makes most changes trivial.
    shared = set(old[head : len(old) - tail]).intersection(new[head : len(new) - tail])
    lefts = [at for at in range(head, len(old) - tail) if old[at] in shared]
    rights = [at for at in range(head, len(new) - tail) if new[at] in shared]
    for left, right in _middle([old[at] for at in lefts], [new[at] for at in rights]):
        pairs[lefts[left]] = rights[right]
    for back in range(tail, 0, -1):
        pairs[len(old) - back] = len(new) - back
    return pairs


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """Each stretch of `old` that is gone, with the stretch of `new` that took its place."""
    found, left, right = [], 0, 0
    for next_left, next_right in [*align(old, new).items(), (len(old), len(new))]:
        if next_left > left or next_right > right:
            found.append((range(left, next_left), range(right, next_right)))
        left, right = next_left + 1, next_right + 1
    return found


def similarity(old: Sequence[Hashable], new: Sequence[Hashable]) -> float:
    return 2 * len(align(old, new)) / (len(old) + len(new)) if old or new else 1.0


def _middle(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    if not old or not new:
        return []
    old_size, new_size = len(old), len(new)
    # For each diagonal: the furthest position reached in `old`, and the matches on the way as a linked list.
    furthest: dict[int, tuple[int, object]] = {1: (0, None)}
    for edits in range(min(old_size + new_size, _MAX_EDITS) + 1):
        for diagonal in range(-edits, edits + 1, 2):
            if diagonal == -edits or (diagonal != edits and furthest[diagonal - 1][0] < furthest[diagonal + 1][0]):
                left, trail = furthest[diagonal + 1]
            else:
                left, trail = furthest[diagonal - 1]
                left += 1
            while left < old_size and left - diagonal < new_size and old[left] == new[left - diagonal]:
                trail = (left, left - diagonal, trail)
                left += 1
            if left >= old_size and left - diagonal >= new_size:
                pairs = []
                while isinstance(trail, tuple):
                    pairs.append((trail[0], trail[1]))
                    trail = trail[2]
                return pairs[::-1]
            furthest[diagonal] = (left, trail)
    return []
