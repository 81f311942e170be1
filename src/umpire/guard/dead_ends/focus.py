"""What a failure points at: its tests, the code that its error names, and all that those can reach."""

import re
from functools import cached_property

from umpire.changes.imports import Files, Reach, imports_directly
from umpire.changes.roles import TEST, role_of
from umpire.changes.source import Excerpt, Opaque
from umpire.changes.syntax.outline import IMPORTS, Definition, Outline, Outlines
from umpire.changes.syntax.statement import is_debug_call
from umpire.changes.tree import Tree
from umpire.changes.workspace import Workspace
from umpire.checks.model import Check

_READS_OUTPUT = (
    "capsys capfd caplog assertLogs stdout stderr Stdout check_output .output builtins.print spyOn(console "
    "method(console stub(console Output: expectOutput output( assert_output capture_io setOut SetOut >>>"
).split()


class Focus:
    """`failed` is the tree that the check saw. Imports are followed in `present`, which is on disk."""

    def __init__(self, check: Check, failed: Tree, present: Tree, workspace: Workspace, outlines: Outlines) -> None:
        self.check = check
        self.failed = failed
        self.workspace = workspace
        self.outlines = outlines
        self._present = present
        self._lines: dict[str, list[int]] = {}
        self.test_files: list[str] = []
        self._located = bool(check.failures)
        for failure in check.failures:
            for path, line in failure.places:
                self._lines.setdefault(path, []).append(line)
            own = [path for path, _ in failure.places if role_of(path) == TEST]
            self.test_files += [path for path in own if path not in self.test_files]
            self._located &= bool(own if check.kind == "test" else failure.places)

    @cached_property
    def reach(self) -> Reach:
        files = Files([*self.workspace.listing(), *self.failed.files])
        return Reach(list(self._lines) if self._located else [], files, self.read)

    def on(self, check: Check) -> "Focus":
        return Focus(check, self.failed, self._present, self.workspace, self.outlines)

    def shows_its_tests(self) -> bool:
        texts = [self.read(path) for path in self.test_files]
        return bool(texts) and not any(isinstance(text, Opaque | Excerpt) for text in texts)

    def reaches(self, path: str) -> bool:
        if path in self._lines or not self._located or not self.workspace.shows_everything:
            return True
        return self._imported_directly(path) or path in self.reach

    def _imported_directly(self, path: str) -> bool:
        """The usual case, which needs no listing of a large repository."""
        return any(imports_directly(test, self.read(test) or "", path) for test in self.test_files[:5])

    def names(self, path: str, place: str) -> bool:
        """Whether the error points into this definition."""
        if path not in self._lines:
            return False
        outline = self.outlines.of(path, self.workspace.content(self.failed, path))
        return any(not line or outline.as_tokens or outline.place_at(line) == place for line in self._lines[path])

    def is_failing_test(self, outline: Outline, place: str) -> bool:
        """Whether this is a failing test, or test code beside it that is not just another test."""
        if not is_test_code(outline, place) or self.is_other_test(outline, place):
            return False
        return outline.path in self._lines or (self.check.kind == "test" and not self._located)

    def is_other_test(self, outline: Outline, place: str) -> bool:
        definition = outline.definitions.get(place)
        if not definition or not is_test_code(outline, place) or not _is_test_case(definition):
            return False
        if self._located and outline.path not in self._lines:
            return True
        tests = [failure.test for failure in self.check.failures]
        if not tests or not all(tests) or self._matches(outline.path, definition):
            return False
        # A title may be a template, so it proves nothing unless another one in the file is the failing test's.
        cases = list(filter(_is_test_case, outline.definitions.values()))
        return definition.name.isidentifier() or any(self._matches(outline.path, case) for case in cases)

    def prints_count(self) -> bool:
        """Whether a failing test reads what the code prints, or the error is in a print statement."""
        for path, numbers in self._lines.items():
            text = self.workspace.content(self.failed, path) or ""
            lines = text.split("\n")
            if any(0 < line <= len(lines) and is_debug_call(lines[line - 1].strip()) for line in numbers):
                return True
            if path in self.test_files and any(sign in text for sign in _READS_OUTPUT):
                outline = self.outlines.of(path, text)
                own = [code for place, code in outline.definitions.items() if not self.is_other_test(outline, place)]
                code = b"".join(part.text for part in own if part.place != IMPORTS).decode(errors="replace")
                if any(sign in (text if outline.as_tokens else code) for sign in _READS_OUTPUT):
                    return True
        return False

    def _matches(self, path: str, definition: Definition) -> bool:
        title = definition.name.removeprefix("test ")
        named = any(_holds_word(failure.test, title) for failure in self.check.failures)
        return named or (
            any(self._lines.get(path, ())) and all(self._lines[path]) and self.names(path, definition.place)
        )

    def read(self, path: str) -> str | None:
        return self.workspace.content(self._present, path)


def is_test_code(outline: Outline, place: str) -> bool:
    definition = outline.definitions.get(place)
    return role_of(outline.path) == TEST or bool(definition and definition.inline_test)


def _is_test_case(definition: Definition) -> bool:
    if definition.container or definition.place[0] == "(" or definition.name in ("TestMain", "tests"):
        return False
    header = definition.text[:200].partition(b"{")[0]
    marked = any(sign in header for sign in (b"@Test", b"[Test]", b"[TestMethod", b"[Fact", b"[Theory", b"test]"))
    is_function = b"(" in header.partition(b"=")[0] or header.startswith(b"def ") or definition.name.startswith("test ")
    return marked or (definition.name.lower().startswith("test") and is_function and b"fixture" not in header)


def _holds_word(text: str, word: str) -> bool:
    return word in text and re.search(re.escape(word) + r"(?!\w)", text) is not None
