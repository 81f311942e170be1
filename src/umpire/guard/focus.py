"""What a failure points at: its tests, the code that its error names, and all that those can reach."""

from __future__ import annotations

from umpire.changes.outline import IMPORTS
from umpire.changes.roles import TEST, role_of
from umpire.changes.statement import is_debug_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.imports import Files, Reach
    from umpire.changes.outline import Definition, Outline, Outlines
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
        self.check, self._failed, self._present = check, failed, present
        self.workspace, self.outlines = workspace, outlines
        self._files: Files | None = None
        self._reach: Reach | None = None
        self._lines: dict[str, list[int]] = {}
        self.test_files: list[str] = []
        self._located = bool(check.failures)
        for failure in check.failures:
            for path, line in failure.places:
                self._lines.setdefault(path, []).append(line)
            own = [path for path, _ in failure.places if role_of(path) == TEST]
            self.test_files += [path for path in own if path not in self.test_files]
            self._located &= bool(own if check.kind == "test" else failure.places)

    @property
    def files(self) -> Files:
        if self._files is None:
            from umpire.changes.imports import Files

            self._files = Files([*self.workspace.listing(), *self._failed.files])
        return self._files

    @property
    def reach(self) -> Reach:
        if self._reach is None:
            from umpire.changes.imports import Reach

            self._reach = Reach(list(self._lines) if self._located else [], self.files, self.read)
        return self._reach

    def reaches(self, path: str) -> bool:
        return path in self._lines or not self._located or self._imported_directly(path) or path in self.reach

    def _imported_directly(self, path: str) -> bool:
        """The usual case, which needs no listing of a large repository."""
        from umpire.changes.imports import imports_directly

        return self._reach is None and any(
            imports_directly(each, self.read(each) or "", path) for each in self.test_files[:5]
        )

    def names(self, path: str, place: str) -> bool:
        """Whether the error points into this definition."""
        if path not in self._lines:
            return False
        outline = self.outlines.of(path, self.workspace.content(self._failed, path))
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
        tests = [each.test for each in self.check.failures]
        if not tests or not all(tests) or self._matches(outline.path, definition):
            return False
        # A title may be a template, so it proves nothing unless another one in the file is the failing test's.
        cases = [each for each in outline.definitions.values() if _is_test_case(each)]
        return definition.name.isidentifier() or any(self._matches(outline.path, each) for each in cases)

    def prints_count(self) -> bool:
        """Whether a failing test reads what the code prints, or the error is in a print statement."""
        for path, numbers in self._lines.items():
            text = self.workspace.content(self._failed, path) or ""
            lines = text.split("\n")
            if any(0 < each <= len(lines) and is_debug_call(lines[each - 1].strip()) for each in numbers):
                return True
            if path in self.test_files and any(sign in text for sign in _READS_OUTPUT):
                outline = self.outlines.of(path, text)
                own = [each for place, each in outline.definitions.items() if not self.is_other_test(outline, place)]
                code = b"".join(each.text() for each in own if each.place != IMPORTS).decode(errors="replace")
                if any(sign in (text if outline.as_tokens else code) for sign in _READS_OUTPUT):
                    return True
        return False

    def _matches(self, path: str, definition: Definition) -> bool:
        title = definition.name.removeprefix("test ")
        named = any(_holds_word(each.test, title) for each in self.check.failures)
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
    header = definition.text()[:200].partition(b"{")[0]
    marked = any(sign in header for sign in (b"@Test", b"[Test]", b"[TestMethod", b"[Fact", b"[Theory", b"test]"))
    is_function = b"(" in header.partition(b"=")[0] or header.startswith(b"def ") or definition.name.startswith("test ")
    return marked or (definition.name.lower().startswith("test") and is_function and b"fixture" not in header)


def _holds_word(text: str, word: str) -> bool:
    at = text.find(word)
    while at >= 0:
        following = text[at + len(word) : at + len(word) + 1]
        if not (following.isalnum() or following == "_"):
            return True
        at = text.find(word, at + 1)
    return False
