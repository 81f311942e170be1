"""What a step's template refers to, read before anything runs."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches

from jinja2 import nodes

from umpire.flow import templates
from umpire.flow.results import FIELDS
from umpire.flow.workflow import Step
from umpire.system.documents.manifests import suggestion
from umpire.system.errors import UmpireError

ANY = ""  # stands for a member whose name cannot be told, as in `args | json`
_EVERYWHERE = ("args", "steps", "workflow", "env", "team", "ecosystem", "memory")
_REFUSED = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends, nodes.FilterBlock, nodes.CallBlock)


class References:
    def __init__(self, step: Step, key: str, steps: Mapping[str, Step]) -> None:
        """Raises UmpireError if the template cannot work."""
        self._tree = templates.parse(step.templates[key], is_expression=key in ("if", "for_each"))
        self.names = {name.name for name in self._tree.find_all(nodes.Name)}
        self._check_constructs()
        self._check_names(step, key)
        self._check_fields(steps)

    def members(self, root: str) -> list[str]:
        """The names looked up in `args`, `steps` or `env`."""
        lookups = self._tree.find_all((nodes.Getattr, nodes.Getitem))
        looked_up = (_member(lookup, root) for lookup in lookups)
        members = [member for member in looked_up if member]
        mentions = sum(name.name == root for name in self._tree.find_all(nodes.Name))
        return [*members, ANY] if mentions > len(members) else members

    def printed_arguments(self) -> list[str]:
        """The arguments that the template always prints, and gives no default."""
        names = []
        for node in (node for part in self._tree.body if isinstance(part, nodes.Output) for node in part.nodes):
            while isinstance(node, nodes.Filter) and node.name not in ("default", "d") and node.node:
                node = node.node
            if name := _member(node, "args"):
                names.append(name)
        return names

    def _check_constructs(self) -> None:
        if any(self._tree.find_all(_REFUSED)):
            raise UmpireError("include, import, extends, filter and call blocks are not supported.")
        for used in self._tree.find_all((nodes.Filter, nodes.Test)):
            kind = "filter" if isinstance(used, nodes.Filter) else "test"
            known = list(templates.PROSE.filters if kind == "filter" else templates.PROSE.tests)
            if used.name not in known:
                raise UmpireError(f"the {kind} `{used.name}` is not supported. {suggestion(used.name, known)}")

    def _check_names(self, step: Step, key: str) -> None:
        if any(_member(minus.left, "steps") for minus in self._tree.find_all(nodes.Sub)):
            return  # a hyphen in a step's name, which has its own advice
        offered = list(_EVERYWHERE)
        if step.for_each and key != "for_each":
            offered.append("item")
        if key == "verify_retry_prompt":
            offered += ["error", "original"]
        assigned = {name.name for name in self._tree.find_all(nodes.Name) if name.ctx != "load"}
        macros = {macro.name for macro in self._tree.find_all(nodes.Macro)}
        if unknown := sorted(self.names - {*offered, *assigned, *macros, "loop", *templates.PROSE.globals}):
            raise UmpireError(f"`{unknown[0]}` is unknown here. {suggestion(unknown[0], offered)}")

    def _check_fields(self, steps: Mapping[str, Step]) -> None:
        for lookup in self._tree.find_all(nodes.Getattr):
            step = steps.get(_member(lookup.node, "steps") or "")
            if step and lookup.attr not in FIELDS and not _may_answer_with(step, lookup.attr):
                raise UmpireError(f"a step has no `{lookup.attr}`. {suggestion(lookup.attr, FIELDS)}")


def _may_answer_with(step: Step, key: str) -> bool:
    """Whether that could be a key of the JSON in its output, and not a misspelt field."""
    schema = step.output_schema or {}
    if key in schema.get("properties", ()) or key in schema.get("required", ()):
        return True
    return (step.type == "query" or bool(schema)) and not get_close_matches(key, FIELDS, 1, 0.8)


def _member(node: nodes.Node, root: str) -> str | None:
    match node:
        case nodes.Getattr(node=nodes.Name(name=name), attr=member) if name == root:
            return str(member)
        case nodes.Getitem(node=nodes.Name(name=name), arg=nodes.Const(value=str(member))) if name == root:
            return member
    return None
