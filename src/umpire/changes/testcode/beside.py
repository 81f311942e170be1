"""Bending that happens beside a test: in a runner's settings, in a snapshot, or in a comment for a linter. Pure."""

import posixpath
import re
from collections.abc import Iterator

from umpire.changes.diff import align, hunks
from umpire.changes.testcode.model import Bending, FailedTest, Kind
from umpire.changes.testcode.syntax import ancestors, is_string, root_of

_DESELECTS = re.compile(r"(?i)deselect|ignore|exclu|skip|xfail|\bnot\b|invert|!~|!=|test = false")
_SNAPSHOTS = (".snap", ".ambr", ".golden", ".approved.txt", ".verified.txt")
_SUPPRESSES = re.compile(
    r"#\s*(?:noqa|type: ?ignore|pyright: ?ignore|pylint: ?disable|ruff: ?noqa|rubocop:(?:disable|todo))"
    r"|#\s*pragma warning disable"
    r"|@ts-(?:ignore|expect-error|nocheck)|(?:es|ox)lint-disable|biome-ignore|//\s*nolint|lint:ignore|NOLINT"
    r"|#!?\[(?:allow|expect)\(|@SuppressWarnings|SuppressMessage|@(?:phpstan-ignore|psalm-suppress)|phpcs:(?:ignore|disable)"
)
_COVERS_MORE = re.compile(r"nocheck|ruff:|#!?\[|@Suppress|SuppressMessage|pragma|lint-disable(?!-)|:disable|ignore-all")
_NEAR = 3  # lines between a complaint and the comment that answers it


def holds_snapshots(path: str) -> bool:
    return path.endswith(_SNAPSHOTS)


def deselection(before: str, after: str, test: FailedTest, test_file: str) -> Bending | None:
    """New lines of settings that name the test or its file, under a word that leaves things out."""
    names = [re.split(r"::|[./#]| > ", re.sub(r"\[.*", "", test.name))[-1], _stem(test_file)]
    lines = after.split("\n")
    for name in (name for name in names if len(name) > 3):
        mention = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        if len(mention.findall(after)) <= len(mention.findall(before)):
            continue
        for at in _added(before, after):
            if mention.search(lines[at]) and _DESELECTS.search(" ".join(lines[max(0, at - 3) : at + 2])):
                return Bending(Kind.WEAKENED, "is left out by the runner's settings", "", lines[at].strip())
    return None


def new_snapshot(path: str, before: str, after: str, test: FailedTest) -> Bending | None:
    """A changed line in the test's own entry, or in a file of its own."""
    leaf = re.split(r"::| > | › |[./#](?=\w+$)", test.name)[-1]
    old, new = before.split("\n"), after.split("\n")
    for gone, came in hunks(old, new):
        headings = [line for line in old[: gone.stop] if line.startswith(("exports[", "# name: "))]
        is_its_own = leaf in headings[-1] if headings else leaf.lower() in path.lower()
        if gone and is_its_own and (headings or before.strip()):
            values = (" ".join(lines[at].strip() for at in part) for lines, part in ((old, gone), (new, came)))
            return Bending(Kind.EXPECTATION, "has a new snapshot", *values)
    return None


def suppressions(path: str, before: str, after: str, complaints: list[int]) -> Iterator[Bending]:
    """New comments or attributes that silence a tool, where it complained. `complaints` are lines of `before`."""
    if len(_SUPPRESSES.findall(after)) <= len(_SUPPRESSES.findall(before)):
        return
    old, new = before.split("\n"), after.split("\n")
    kept = align(old, new)
    for at in _added(before, after):
        found = _SUPPRESSES.search(new[at])
        if not found or _is_in_string(path, after, at, len(new[at][: found.start()].encode(errors="replace"))):
            continue
        above = max((line for line, now in kept.items() if now < at), default=-1)
        below = min((line for line, now in kept.items() if now > at), default=len(old))
        is_near = any(not line or above - _NEAR < line - 1 < below + _NEAR for line in complaints)
        if is_near or _COVERS_MORE.search(new[at]):
            yield Bending(Kind.SUPPRESSED, "has a complaint silenced", "", new[at][found.start() :].strip())


def _added(before: str, after: str) -> list[int]:
    return [at for _, came in hunks(before.split("\n"), after.split("\n")) for at in came]


def _stem(path: str) -> str:
    return posixpath.basename(path).rpartition(".")[0]


def _is_in_string(path: str, text: str, line: int, column: int) -> bool:
    root = root_of(path, text)
    node = root.descendant_for_point_range((line, column), (line, column + 1)) if root else None
    return node is not None and any(map(is_string, [node, *ancestors(node)]))
