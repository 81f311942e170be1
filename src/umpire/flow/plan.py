"""Finds a workflow, and checks all that can be checked before it runs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from jinja2 import nodes

from umpire.flow import templates
from umpire.flow.results import FIELDS
from umpire.flow.workflow import Step, Workflow
from umpire.system import home
from umpire.system.documents.manifests import Manifest, Problem, suggestion
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_SHIPPED = Path(__file__).with_name("workflows")
_TEMPLATES = ("run", "prompt", "verify", "verify_retry_prompt", "if", "for_each")
_LACKING = {
    "env": "A command can read $NAME itself; pass anything else as an argument.",
    "team": "Pass it as an argument.",
    "ecosystem": "Pass it as an argument.",
}
_REFUSED = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends, nodes.FilterBlock, nodes.CallBlock)


def known() -> dict[str, Path]:
    """The shipped workflows, and the user's own, which win. A project's file runs only if it is named."""
    folders = _SHIPPED, Path(home.config_file()).with_name("workflows")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def locate(name: str) -> Path:
    if os.sep in name or name.lower().endswith(".toml"):
        return Path(name)
    if name in (workflows := known()):
        return workflows[name]
    near = next(filter(os.path.isfile, (f".llm-mux/workflows/{name}.toml", f"{name}.toml", f"./{name}")), None)
    hint = f"To run the project's own, read it and name its file: {near}" if near else suggestion(name, workflows)
    raise UmpireError(f"`{flatten(name, 80)}` is not a workflow. {hint}")


class Plan:
    """A step waits for those that it names anywhere, and not only for those in `depends_on`."""

    def __init__(self, path: Path) -> None:
        self.manifest = Manifest(path)
        self.workflow = self.manifest.parse(Workflow)
        self.name = self.workflow.name or path.stem
        self.steps = {step.name: step for step in self.workflow.steps}
        self.needs: dict[str, set[str]] = {name: set() for name in self.steps}
        self._used_args: dict[str, bool] = {}  # each, and whether it is sure to be needed
        problems = [problem for at, step in enumerate(self.workflow.steps) for problem in self._problems(at, step)]
        try:
            self.order = list(self._in_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            at = [step.name for step in self.workflow.steps].index(cycle[0])
            problems.append((("steps", at, "depends_on"), f"there is a cycle: {' -> '.join(cycle)}. Break it."))
        if problems:
            raise self.manifest.error(problems)

    def arguments(self, words: Sequence[str]) -> dict[str, str]:
        declared = self.workflow.args
        values = {name: each.default for name, each in declared.items() if each.default is not None}
        for word in words:
            name, equals, values[name] = word.partition("=")
            if not equals:
                raise UmpireError(f"`{flatten(word, 60)}` is not an argument. Write it as key=value.")
            if name not in (names := {*declared, *self._used_args}) and "" not in names:
                raise UmpireError(
                    f"{self.name} has no argument `{flatten(name, 60)}`. {suggestion(name, sorted(names))}"
                )
        needed = [name for name, each in declared.items() if each.required]
        needed += [name for name, is_sure in self._used_args.items() if is_sure]
        if missing := [f"{name}=..." for name in dict.fromkeys(needed) if name not in values]:
            raise UmpireError(f"{self.name} needs more arguments. Add: {' '.join(missing)}")
        return values

    def _in_order(self) -> Iterator[str]:
        (sorter := TopologicalSorter(self.needs)).prepare()
        while ready := sorter.get_ready():
            yield from (name for name in self.steps if name in ready)
            sorter.done(*ready)

    def _problems(self, at: int, step: Step) -> Iterator[Problem]:
        if self.steps[step.name] is not step:
            yield ("steps", at, "name"), "a later step has the same name. Rename one."
        named = [("depends_on", name) for name in step.depends_on] + [("source", step.source)] * bool(step.source)
        for key in _TEMPLATES:
            if source := step.condition if key == "if" else getattr(step, key):
                try:
                    tree = templates.parse(source, is_expression=key in ("if", "for_each"))
                    _check_names(tree, step, key)
                except UmpireError as error:
                    yield ("steps", at, key), str(error)
                    continue
                named += [(key, name) for name in _members(tree, "steps") if name]
                self._note_arguments(tree, is_reached=not (step.condition or step.for_each))
        for key, name in named:
            if name in self.steps:
                self.needs[step.name].add(name)
            else:
                hyphenated = next((each for each in self.steps if each.startswith(f"{name}-")), None)
                hint = f'Write steps["{hyphenated}"].' if hyphenated and key in _TEMPLATES else None
                yield ("steps", at, key), f"`{name}` is an unknown step. {hint or suggestion(name, self.steps)}"

    def _note_arguments(self, tree: nodes.Template, *, is_reached: bool) -> None:
        printed = [each for part in tree.body if isinstance(part, nodes.Output) for each in part.nodes]
        for each in printed:
            while isinstance(each, nodes.Filter) and each.name not in ("default", "d") and each.node:
                each = each.node
            if is_reached and (name := _member(each, "args")):
                self._used_args[name] = True
        for name in _members(tree, "args"):
            self._used_args.setdefault(name, False)


def _check_names(tree: nodes.Template, step: Step, key: str) -> None:
    if any(tree.find_all(_REFUSED)):
        raise UmpireError("include, import, extends, filter and call blocks are not supported.")
    for used in tree.find_all((nodes.Filter, nodes.Test)):
        known: Mapping[str, object] = templates.PROSE.filters if type(used) is nodes.Filter else templates.PROSE.tests
        if (name := used.name) not in known:
            raise UmpireError(f"the {type(used).__name__.lower()} `{name}` is not supported. {suggestion(name, known)}")
    offered = ["args", "steps", "workflow", *["item"] * bool(step.for_each and key != "for_each")]
    offered += ["error", "original"] * (key == "verify_retry_prompt")
    own = {each.name for each in tree.find_all(nodes.Name) if each.ctx != "load"} | {"loop", *templates.PROSE.globals}
    own |= {each.name for each in tree.find_all(nodes.Macro)}
    for name in sorted({each.name for each in tree.find_all(nodes.Name)} - own - set(offered)):
        if name in _LACKING:
            raise UmpireError(f"`{name}` is not supported in templates. {_LACKING[name]}")
        if not any(_member(each.left, "steps") for each in tree.find_all(nodes.Sub)):  # a hyphen has its own advice
            raise UmpireError(f"`{name}` is unknown here. {suggestion(name, offered)}")
    for each in tree.find_all(nodes.Getattr):
        if _member(each.node, "steps") and each.attr not in FIELDS:
            raise UmpireError(f"a step has no `{each.attr}`. {suggestion(each.attr, FIELDS)}")


def _members(tree: nodes.Template, root: str) -> list[str]:
    """The names looked up in `args` or `steps`. One that cannot be told, as in `args | json`, is empty."""
    names = [name for each in tree.find_all((nodes.Getattr, nodes.Getitem)) if (name := _member(each, root))]
    return names + [""] * (sum(each.name == root for each in tree.find_all(nodes.Name)) > len(names))


def _member(node: nodes.Node, root: str) -> str | None:
    match node:
        case nodes.Getattr(node=nodes.Name(name=name), attr=member) if name == root:
            return str(member)
        case nodes.Getitem(node=nodes.Name(name=name), arg=nodes.Const(value=str(member))) if name == root:
            return member
    return None
