"""The languages that are compared as syntax trees."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.grammar import Grammar

REGISTRY = {
    "python:Python": "py pyi ipynb",
    "javascript:JavaScript": "js jsx mjs cjs",
    "javascript:TypeScript": "ts mts cts",
    "javascript:Tsx": "tsx",
    "go:Go": "go",
    "rust:Rust": "rs",
    "java:Java": "java",
    "c:C": "c",
    "c:Cpp": "h cc cpp cxx hh hpp hxx",
    "csharp:CSharp": "cs",
    "ruby:Ruby": "rb rake gemspec rakefile gemfile",
    "php:Php": "php",
    "bash:Bash": "sh bash",
    "data:Json": "json jsonc",
    "data:Yaml": "yaml yml",
    "data:Toml": "toml",
}
_loaded: dict[str, Grammar] = {}


def suffix_of(path: str) -> str:
    """The extension in lower case, or the whole name of a file such as `Makefile`."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def grammar_for(path: str) -> Grammar | None:
    suffix = suffix_of(path)
    entry = next((entry for entry, suffixes in REGISTRY.items() if suffix in suffixes.split()), None)
    if entry and entry not in _loaded:
        module, _, name = entry.partition(":")
        _loaded[entry] = getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)()
    return _loaded.get(entry or "")
