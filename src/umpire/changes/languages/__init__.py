"""The languages that are compared as syntax trees."""

from functools import cache
from importlib import import_module

from umpire.changes.syntax.grammar import Grammar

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
_BY_SUFFIX = {suffix: entry for entry, suffixes in REGISTRY.items() for suffix in suffixes.split()}


def suffix_of(path: str) -> str:
    """The extension in lower case, or the whole name of a file such as `Makefile`."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def grammar_for(path: str) -> Grammar | None:
    entry = _BY_SUFFIX.get(suffix_of(path))
    return _load(entry) if entry else None


@cache
def _load(entry: str) -> Grammar:
    module, _, name = entry.partition(":")
    grammar: Grammar = getattr(import_module(f"{__name__}.{module}"), name)()
    return grammar
