"""A workflow, with all that can be checked before it runs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from umpire.flow.references import ANY, References
from umpire.flow.setup.catalog import belongs_to_llm_mux
from umpire.flow.workflow import Step, Workflow
from umpire.system.documents.manifests import Manifest, Problem, suggestion
from umpire.system.errors import UmpireError
from umpire.system.text import flatten


class Plan:
    """A step waits for those that it names anywhere, and not only for those in `depends_on`."""

    def __init__(self, path: Path) -> None:
        self.path, self.manifest = path, Manifest(path)
        self.workflow = self.manifest.parse(Workflow)
        self.name = self.workflow.name or path.stem
        self.steps = {step.name: step for step in self.workflow.steps}
        sequential = self.workflow.sequential
        self.is_sequential = belongs_to_llm_mux(path) if sequential is None else sequential
        self.needs: dict[str, set[str]] = {name: set() for name in self.steps}
        self.renamed: dict[str, str] = {}  # the present name for each that is out of date
        self.warnings: list[str] = []
        self._references: dict[str, dict[str, References]] = {name: {} for name in self.steps}
        numbered = list(enumerate(self.workflow.steps))
        problems = [problem for at, step in numbered for problem in self._read(at, step)]
        problems += [problem for at, step in numbered for problem in self._link(at, step)]
        try:
            self.order = self._in_order()
        except CycleError as error:
            cycle = error.args[1][::-1]
            at = [step.name for step in self.workflow.steps].index(cycle[0])
            problems.append((("steps", at, "depends_on"), f"there is a cycle: {' -> '.join(cycle)}. Break it."))
        if problems:
            raise self.manifest.error(problems)

    def mentions(self, step: str, name: str) -> bool:
        return any(name in found.names for found in self._references[step].values())

    def members(self, step: str, root: str, keys: Collection[str] | None = None) -> set[str]:
        """What the step's templates, or those under these keys, look up in `args`, `steps` or `env`."""
        chosen = [found for key, found in self._references[step].items() if keys is None or key in keys]
        return {member for found in chosen for member in found.members(root)}

    def uses_settings(self) -> bool:
        """Whether roles, teams or ecosystems could make a difference to it."""
        is_plain = all(step.type in ("shell", "input", "cite") for step in self.steps.values())
        names = "team", "ecosystem", "memory"
        return not is_plain or any(self.mentions(step, name) for step in self.steps for name in names)

    def takes(self, argument: str) -> bool:
        names = self._argument_names()
        return argument in names or ANY in names

    def given(self, words: Sequence[str]) -> dict[str, str]:
        """The arguments on a command line. A word with no `=` is `arg0`, `arg1` and so on, by its place."""
        values: dict[str, str] = {}
        for word in words:
            name, equals, value = word.partition("=")
            if not equals:
                name, value = f"arg{len(values)}", word
            if not equals and name not in self._argument_names():
                raise UmpireError(f"`{flatten(word, 60)}` is not an argument. Write it as key=value.")
            values[name] = value
        return values

    def arguments(self, given: Mapping[str, str]) -> dict[str, str]:
        """With the defaults. Raises UmpireError if one is unknown or missing."""
        for name in given:
            if not self.takes(name):
                hint = suggestion(name, sorted(self._argument_names()))
                raise UmpireError(f"{self.name} has no argument `{flatten(name, 60)}`. {hint}")
        declared = self.workflow.args
        values = {name: argument.default for name, argument in declared.items() if argument.default is not None}
        values |= given
        needed = [name for name, argument in declared.items() if argument.required]
        for step in self.steps.values():
            if not step.condition and not step.for_each:
                needed += [name for found in self._references[step.name].values() for name in found.printed_arguments()]
        if missing := [f"{name}=..." for name in dict.fromkeys(needed) if name not in values]:
            raise UmpireError(f"{self.name} needs more arguments. Add: {' '.join(missing)}")
        return values

    def _argument_names(self) -> set[str]:
        """An `input` step can be answered by an argument of its name."""
        used = {name for step in self.steps for name in self.members(step, "args")}
        return {*self.workflow.args, *used, *(step.name for step in self.steps.values() if step.type == "input")}

    def _in_order(self) -> list[str]:
        """In a sequential workflow, the steps keep the file's order, but each comes after those that it needs."""
        sorter = TopologicalSorter(self.needs)
        sorter.prepare()
        order: list[str] = []
        if self.is_sequential:
            for name in self.steps:
                self._append_after_needs(name, order)
            return order
        while ready := sorter.get_ready():
            order += [name for name in self.steps if name in ready]
            sorter.done(*ready)
        return order

    def _append_after_needs(self, name: str, order: list[str]) -> None:
        if name in order:
            return
        for needed in self.steps:
            if needed in self.needs[name]:
                self._append_after_needs(needed, order)
        order.append(name)

    def _read(self, at: int, step: Step) -> Iterator[Problem]:
        if self.steps[step.name] is not step:
            yield ("steps", at, "name"), "a later step has the same name. Rename one."
        for key in step.meaningless_keys:
            self._warn(at, key, f"it has no effect in a step of type `{step.type}`.")
        for key in step.templates:
            try:
                self._references[step.name][key] = References(step, key, self.steps)
            except UmpireError as error:
                yield ("steps", at, key), str(error)

    def _link(self, at: int, step: Step) -> Iterator[Problem]:
        for key, name in self._named_by(step):
            is_unknown = name not in self.steps and name not in self.renamed
            present = self._renamed_to(name, step) if is_unknown else None
            if present:
                self.renamed[name] = present
                self._warn(at, key, f"there is no step `{name}`, so `{present}` is used. Write that name.")
            needed = self.renamed.get(name, name)
            if needed in self.steps:
                self.needs[step.name].add(needed)
                continue
            hyphenated = next((other for other in self.steps if other.startswith(f"{name}-")), None)
            hint = f'Write steps["{hyphenated}"].' if hyphenated and key in step.templates else None
            yield ("steps", at, key), f"`{name}` is an unknown step. {hint or suggestion(name, self.steps)}"

    def _named_by(self, step: Step) -> list[tuple[str, str]]:
        """Each step that it names, with the key that names it."""
        named = [("depends_on", name) for name in step.depends_on]
        if step.source:
            named.append(("source", step.source))
        for key, found in self._references[step.name].items():
            named += [(key, name) for name in found.members("steps") if name != ANY]
        return named

    def _renamed_to(self, name: str, query: Step) -> str | None:
        """The present name of a step that seems to have been renamed.

        The query must both wait for the old name and quote it, and exactly one unused step must have a name that
        differs from it in a whole word. A misspelling does not count, and stays an error.
        """
        if query.type != "query" or name not in query.depends_on or name not in self.members(query.name, "steps"):
            return None
        used = {other for step in self.steps.values() for _, other in self._named_by(step)}
        unused = [other for other in self.steps if other not in used and other != query.name]
        alike = [other for other in unused if _differ_in_one_word(name, other)]
        return alike[0] if len(alike) == 1 else None

    def _warn(self, at: int, key: str, message: str) -> None:
        self.warnings.append(str(self.manifest.error([(("steps", at, key), message)])))


def _differ_in_one_word(name: str, other: str) -> bool:
    words, others = name.replace("-", "_").split("_"), other.replace("-", "_").split("_")
    if len(words) < 2 or len(words) != len(others):
        return False
    differing = [(word, other_word) for word, other_word in zip(words, others, strict=True) if word != other_word]
    if len(differing) != 1:
        return False
    word, other_word = differing[0]
    is_misspelling = bool(get_close_matches(word, [other_word]))
    return not is_misspelling
