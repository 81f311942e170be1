"""Whether a failure leads to a definition through names."""

from collections.abc import Iterable

from umpire.changes.roles import is_code
from umpire.changes.syntax.outline import IMPORTS, ORDER, SEPARATOR, TOKENS, TOP_LEVEL, Outline
from umpire.changes.syntax.statement import LITERAL, NAME
from umpire.guard.dead_ends.focus import Focus

_CALLED_BY_THE_LANGUAGE = ("__", "constructor", "initialize", "operator", "~", "toString", "to_s", "equals", "hashCode")
_INHERITS = ("argument_list", "superclass", "super_interfaces", "class_heritage", "base_list", "base_cla")
_MAX_SEARCHED, _MAX_PARSED = 3000, 40


def is_referred_to(
    focus: Focus, changed: Iterable[tuple[Outline, Outline, str]], edited: set[tuple[str, str]], *, in_doubt: bool
) -> bool:
    """Whether the failing tests, the error's code or the edited definitions lead to a changed one, by name.

    `in_doubt` is the answer for code that may run without being named. Give the one that leads to no block.
    """
    wanted: set[str] = set()
    for old, new, place in changed:
        if place == IMPORTS:
            pairs = _bindings(old) ^ _bindings(new)
            if any(name == "*" for name, _ in pairs):
                return True
            wanted |= {name for name, _ in pairs}
            continue
        callable_as = _called_as(new if place in new.definitions else old, place, in_doubt)
        if callable_as is None:
            return True
        wanted |= callable_as
    paths = focus.reach.all() or [path for path in dict.fromkeys(focus.workspace.listing()) if is_code(path)]
    if len(paths) > _MAX_SEARCHED:
        if in_doubt:
            return True
        paths = focus.test_files
    texts = {path: focus.read(path) or "" for path in paths}
    searched: set[str] = set()
    parsed: set[str] = set()
    while names := wanted - searched:
        searched |= names
        for path in [path for path, text in texts.items() if any(name in text for name in names)]:
            parsed.add(path)
            outline = focus.outlines.of(path, texts[path])
            for place in _mentioning(outline, names):
                if place == IMPORTS:
                    wanted |= _aliases(outline, names)
                elif not focus.is_other_test(outline, place):
                    if (path, place) in edited or focus.names(path, place) or focus.is_failing_test(outline, place):
                        return True
                    more = _called_as(outline, place, in_doubt) if len(parsed) <= _MAX_PARSED else None
                    if more is None and in_doubt:
                        return True
                    wanted |= more or set()
    return False


def _mentioning(outline: Outline, names: set[str]) -> list[str]:
    encoded = [name.encode() for name in names]
    return [
        place
        for place, definition in outline.definitions.items()
        if outline.as_tokens or any(name in definition.text for name in encoded)
        if any(names & statement.names for statement in outline.statements(place))
    ]


def _called_as(outline: Outline, place: str, in_doubt: bool) -> set[str] | None:
    """The names by which other code comes to run a definition; None if it may run without being named."""
    definition = outline.definitions.get(place)
    if place in (TOP_LEVEL, TOKENS, ORDER, "init") or not definition:
        return None
    first_line = definition.text.partition(b"\n")[0]
    is_registered = first_line.startswith(b"@") and (b"." in first_line.partition(b"(")[0] or b"register" in first_line)
    if is_registered and in_doubt:
        return None
    names = {name.replace("::", ".").rpartition(".")[2] for name in definition.name.split(", ")}
    if owner := outline.definitions.get(place.rpartition(SEPARATOR)[0]):
        header = [mark for statement in outline.statements(owner.place)[:1] for mark in statement.shape]
        inherits = " for " in owner.name or any(mark[1:].startswith(_INHERITS) for mark in header)
        if (inherits and in_doubt) or definition.name.startswith(_CALLED_BY_THE_LANGUAGE):
            names.add(owner.name.rpartition(" ")[2])
    return names


def _bindings(outline: Outline) -> set[tuple[str, str]]:
    """Each name that the imports mention, with the module that it comes from."""
    found = set()
    for statement in outline.statements(IMPORTS):
        tokens = statement.tokens()
        words = [token[1:] for token in tokens]
        quoted = [token[1:] for token in tokens if token[0] == LITERAL]
        module = ".".join(quoted or (words[: words.index("import")] if "import" in words[1:] else words))
        names = [token[1:] for token in tokens if token[0] == NAME or token[1:] == "*"]
        found |= {(name, module) for name in names or [module.rpartition("/")[2]]}
    return found


def _aliases(outline: Outline, names: set[str]) -> set[str]:
    found: set[str] = set()
    for statement in outline.statements(IMPORTS):
        words = [token[1:] for token in statement.tokens()]
        for at in range(len(words) - 2):
            if words[at] in names and words[at + 1] in ("as", ":"):
                found.add(words[at + 2])
    return found
