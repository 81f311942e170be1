"""Makes fixes by mutating real source. It reads code with Pygments, and shares nothing with the fingerprints."""

from __future__ import annotations

import random
import re
from dataclasses import dataclass

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

SWAPS = [("==", "!=", "<=", ">="), ("+", "-", "*"), ("+=", "-=", "*="), ("&&", "||"), ("and", "or")]
BOOLEANS = {"true": "false", "false": "true", "True": "False", "False": "True"}
# The rules give these lines no part in a fix, so mutating one would prove nothing either way.
NOT_A_FIX = re.compile(r"(?i)print|log|console|debug|trace|puts|cout|cerr|stderr|\b(import|use|require|include)\b")


@dataclass(frozen=True)
class Change:
    """Replaces `text[start:end]`."""

    start: int
    end: int
    new: str

    def apply(self, text: str) -> str:
        return text[: self.start] + self.new + text[self.end :]


def sites(text: str, lexer: Lexer, rng: random.Random) -> list[tuple[Change, Change]]:
    """For each token that can be mutated, two different mutations of it."""
    found, quiet_until = [], 0
    for match in NOT_A_FIX.finditer(text):
        found.append(range(text.rfind("\n", 0, match.start()), _statement_end(text, match.end())))
    skipped = {at for span in found for at in span}
    pairs = []
    for start, kind, word in lexer.get_tokens_unprocessed(text):
        if start in skipped or start < quiet_until or kind in Comment or kind in String:
            continue
        if kind in Operator and text[start : start + 2] in {operator for group in SWAPS for operator in group}:
            word = text[start : start + 2]  # some lexers give operators one character at a time
        end = quiet_until = start + len(word)
        spaced = text[start - 1 : start] == " " == text[end : end + 1]
        group = next((group for group in SWAPS if word in group), None)
        if kind in Operator and spaced and group:
            others = [operator for operator in group if operator != word]
            choices = rng.sample(others, 2) if len(others) > 1 else [others[0], f"{word} ready {word}"]
        elif kind in Number and word.isdigit() and not word.startswith("0") and text[end : end + 1] != ".":
            choices = [str(int(word) + 1), str(int(word) * 10)]
        elif word in BOOLEANS and (kind in Keyword or kind in Name):
            choices = [BOOLEANS[word], "ready"]
        elif kind in (Name, Name.Other) and word.islower() and text[end : end + 1] in (")", ","):
            choices = [word + "_next", word + "_last"]
        else:
            continue
        pairs.append((Change(start, end, choices[0]), Change(start, end, choices[1])))
    return pairs


def line_of(text: str, change: Change, around: int = 0) -> tuple[int, int]:
    """The span of the line that holds a change, and of as many lines on each side."""
    start, end = change.start, change.end - 1
    for _ in range(around + 1):
        start, end = max(text.rfind("\n", 0, start), 0), (text.find("\n", end + 1) + 1 or len(text)) - 1
    return start, end


def whole_line_changes(text: str, change: Change) -> tuple[Change, Change] | None:
    """Where the change is in a simple statement on one line: deleting that line, and doubling it."""
    start, end = line_of(text, change)
    line, before = text[start:end], text[:start].rstrip()[-1:]
    simple = re.fullmatch(r"\n\s+[\w.]+(?: [-+:]?= .*[\w)\]]|\(.*\));?", line) and line.count("(") == line.count(")")
    return (Change(start, end, ""), Change(start, end, line * 2)) if simple and before not in ",([\\" else None


def _statement_end(text: str, at: int) -> int:
    """The end of the line on which the brackets opened here are closed."""
    depth = 0
    for end in range(at, len(text)):
        depth += (text[end] == "(") - (text[end] == ")")
        if text[end] == "\n" and depth <= 0:
            return end
    return len(text)
