"""Output that a runner of many tasks has interleaved, with the task's name before every line."""

from __future__ import annotations

import re

_TASK = r"(?:test|lint|build|type|tsc|check|compile|format|fmt|e2e|unit|coverage|verify|vet)[\w-]*(?::[\w-]+)*"
_PREFIX = re.compile(
    rf"""
      (?P<turbo>[\w@./-]+:{_TASK}):(?:\ |$)
    | (?P<pnpm>[\w@./-]+\ {_TASK})(?::(?:\ |$)|(?=\$\ ))  # and bun
    | \[(?P<mise>(?:[\w@./-]*:)?{_TASK}|\d)\](?:\ (?!ERROR\ task\ failed)|$)  # and concurrently
    """,
    re.VERBOSE,
)
_ANY_PREFIX = re.compile(r"\n(?:[\w@./-]++[: ][a-z][\w-]*+(?::[\w-]++)*+[:$]|\[[\w@./:-]++\]) ")
_SPACED_PREFIX_SIGNS = ("Scope: ", ": Exited with code ", ": Done\n", ": Failed\n")


def untangle(text: str) -> str:
    """Takes the prefixes off, and puts each task's lines together. A line without a prefix keeps its place."""
    if not _ANY_PREFIX.search("\n" + text):
        return text
    spaced = any(sign in text for sign in _SPACED_PREFIX_SIGNS)
    blocks: list[list[str]] = []
    by_task: dict[str, list[str]] = {}
    for line in text.split("\n"):
        prefix = _PREFIX.match(line)
        if prefix is None or (prefix["pnpm"] and not spaced and "/" not in prefix["pnpm"]):  # as in "next test: ..."
            blocks.append([line])
            by_task = {}
            continue
        task = prefix["turbo"] or prefix["pnpm"] or prefix["mise"]
        if task not in by_task:
            by_task[task] = []
            blocks.append(by_task[task])
        by_task[task].append(line[prefix.end() :])
    return "\n".join(line for block in blocks for line in block)
