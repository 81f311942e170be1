"""Words a task from its commit's message and from how its tests fail, and leaves out what would show the fix. Pure."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from umpire.changes.syntax.outline import Outline
from umpire.system.redact import redact
from umpire.system.text import code_span, printable

_MAX_MESSAGE, _MAX_SYMPTOMS, _MAX_NAMES = 3000, 12, 12
_MAX_STATEMENT_LINES = 6
_SHORTEST_GIVEAWAY = 12  # characters of code, without spaces
_TRAILER = re.compile(r"(?mi)^(?:[\w-]+-(?:by|id|to|on|checkpoint|session)|cc|see|refs?|fixes|closes|resolves): .*\n?")
_REFERENCE = re.compile(r"(?i)https?://\S+/(?:pull|commit|merge_requests)/\S+| ?\((?:#\d+)\)|\(cherry picked from .*\)")
_BLOCK = re.compile(r"(?ms)^```.*?^```[ \t]*$")
_SPAN = re.compile(r"`([^`\n]+)`")

Versions = Mapping[str, tuple[str, str]]  # each source file's text before and after


class Symptom(NamedTuple):
    """How a hidden test fails on the parent. Each part may be empty."""

    test: str
    error: str = ""
    statement: str = ""  # of the test, at which it fails


def instruction(
    message: str, source: Versions, new_words: Collection[str], symptoms: Sequence[Symptom], check: str
) -> str:
    """`new_words` are those that the hidden tests use, and that the parent's source has nowhere."""
    added = _added_code(source)
    parts = [_without_the_fix(message, added)]
    if symptoms:
        parts.append("Tests that you cannot see will judge your work. At present they fail like this:")
        parts.append("\n".join(_failures(symptoms, added)))
    if names := [name for name in _defined_names(source) if name in new_words]:
        parts.append(
            f"The tests use these names, which do not exist yet: {', '.join(map(code_span, names[:_MAX_NAMES]))}."
        )
    parts.append(f"Change the source so that they pass, and break no other test. The check is {code_span(check)}.")
    return "\n\n".join(part for part in parts if part) + "\n"


def statement_at(text: str, line: int) -> str:
    """That line of code, with those that it takes to close its brackets. Empty if there is no such line."""
    if not line:
        return ""
    lines: list[str] = []
    for code in text.split("\n")[line - 1 : line - 1 + _MAX_STATEMENT_LINES]:
        lines.append(code.strip())
        statement = " ".join(lines)
        if sum(map(statement.count, "([")) <= sum(map(statement.count, ")]")):
            return statement
    return f"{lines[0]} …" if lines else ""


def _failures(symptoms: Sequence[Symptom], added: set[str]) -> list[str]:
    """Tests that fail alike share an item."""
    alike: dict[tuple[str, str], list[str]] = {}
    for test, error, statement in symptoms:
        alike.setdefault((error, "" if _quotes_a_line(statement, added) else statement), []).append(test)
    items = []
    for (error, statement), (test, *others) in list(alike.items())[:_MAX_SYMPTOMS]:
        facts = []
        if test:
            facts.append(f"{code_span(test)} and {len(others)} more" if others else code_span(test))
        if error:
            facts.append(code_span(error))
        item = f"- {': '.join(facts)}"
        items.append(f"{item}\n  at {code_span(statement)}" if statement else item)
    if unshown := sum(map(len, list(alike.values())[_MAX_SYMPTOMS:])):
        items.append(f"- and {unshown} more")
    return items


def _quotes_a_line(text: str, added: set[str]) -> bool:
    return any(line in _squeezed(text) for line in added)


def _squeezed(text: str) -> str:
    return "".join(text.split()).lstrip("+").rstrip(";")


def _added_code(source: Versions) -> set[str]:
    """The new lines that are long enough to tell something, other than comments, which often echo the message."""
    added: set[str] = set()
    for before, after in source.values():
        added |= {*map(_squeezed, after.split("\n"))} - {*map(_squeezed, before.split("\n"))}
    code = {
        line for line in added if not line.startswith(("#", "//", "*", "/*", '"""')) and re.search(r"[=(\[<>+*]", line)
    }
    return {line for line in code if len(line) >= _SHORTEST_GIVEAWAY}


def _without_the_fix(message: str, added: set[str]) -> str:
    quotes_a_line = partial(_quotes_a_line, added=added)

    def is_part_of_a_line(text: str) -> bool:
        is_code = len(_squeezed(text)) >= _SHORTEST_GIVEAWAY and re.search(r"[=<>+*]|\(.+\)|\[", text)
        return bool(is_code) and any(_squeezed(text) in line for line in added)

    text = _REFERENCE.sub("", _TRAILER.sub("", printable(redact(message))))
    text = _BLOCK.sub(lambda block: "" if quotes_a_line(block[0]) else block[0], text)
    text = _SPAN.sub(lambda span: "[…]" if quotes_a_line(span[1]) or is_part_of_a_line(span[1]) else span[0], text)
    kept = [line for line in text.split("\n") if not quotes_a_line(line)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()[:_MAX_MESSAGE]


def _defined_names(source: Versions) -> list[str]:
    definitions = (found for path, (_, after) in source.items() for found in Outline(path, after).definitions.values())
    return list(dict.fromkeys(definition.name.rpartition(".")[2] for definition in definitions))
