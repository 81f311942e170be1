"""Every recorded run gets its verdict, its failing tests and its signature."""

from collections import defaultdict

import pytest

from tests.checks.helpers import RECORDINGS, ROOT, check


def judged(row, root=ROOT):
    return check(row["command"], row["exit_code"], row["output"], root=root)


@pytest.mark.parametrize("row", RECORDINGS, ids=lambda row: row["id"])
def test_the_call(row):
    result = judged(row)
    assert (result.verdict if result else "not_a_check") == row["expect"]
    if result is None:
        return
    if "failed" in row:
        assert sorted(each.test for each in result.failures if each.test) == sorted(row["failed"])
    assert bool(result.signature) == bool(result.error) == (result.verdict == "fail")
    assert bool(result.reason) == (result.verdict == "inconclusive")
    assert len(result.error) <= 400
    assert judged(row, "/some/where else").signature == result.signature
    for failure in result.failures:
        assert "/project" not in failure.key + failure.message
        assert not any(path.startswith(("/", "..")) or "node_modules" in path for path, _ in failure.places)


def test_signatures_match_their_groups():
    signatures, groups = defaultdict(set), defaultdict(set)
    for row in RECORDINGS:
        if (group := row.get("signature_group")) and not row.get("partial"):
            signature = judged(row).signature
            signatures[group].add(signature)
            groups[group.partition(":")[0], signature].add(group)
    assert [group for group, found in signatures.items() if len(found) > 1] == []
    assert [found for found in groups.values() if len(found) > 1] == []
