"""Which source files a test can reach through its imports. If that cannot be told, it reaches all of them."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from umpire.changes.languages import suffix_of
from umpire.changes.roles import is_code
from umpire.changes.source import Excerpt, Opaque

_MAX_FILES = 300
_SCRIPTS = ("ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "vue", "svelte")
_NATIVE = ("c", "h", "cc", "cpp", "cxx", "hh", "hpp", "rs", "pyx")  # other languages link these without naming them
_LOADED_BY_RUNNERS = ("conftest.py", "settings.py", "sitecustomize.py", "_helper.rb")

_PYTHON_IMPORT = r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|(?:\\\n|[^\n#;])+)"
_PYTHON_ESCAPES = (
    "import_module", "__import__", "spec_from_", "SourceFileLoader", "runpy", "pkgutil", "entry_points", "subprocess",
    "os.system", "os.popen", "exec(", "django", "playwright", "selenium", "localhost", "127.0.0.1", "nbformat",
)  # fmt: skip
_SCRIPT_IMPORT = (
    r"""\b(?:from|import|require(?:Actual)?|[mM]ock)\s*(?:(\(\s*)|)(?:['"`]([^'"`\n]+)['"`]|(?(1)\w|(?!)))"""
)
_SCRIPT_ESCAPES = ("child_process", "execa", "playwright", "puppeteer", "localhost", "127.0.0.1", "import.meta.glob")


class _Unfollowable(Exception):
    pass


class Files:
    """A project's paths, searchable by how they end."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._text = "\0/" + "\0/".join(dict.fromkeys(paths)) + "\0"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Files) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __contains__(self, path: str) -> bool:
        return f"\0/{path}\0" in self._text

    def ending(self, tail: str) -> list[str]:
        """The paths whose last components are `tail`."""
        return self._around(f"/{tail}\0")

    def under(self, folder: str) -> list[str]:
        """The paths inside a folder of that name, at any depth."""
        return self._around(f"/{folder}/")

    def beside(self, folder: str) -> list[str]:
        return [path for path in self._around(f"\0/{folder}") if posixpath.dirname(path) == folder]

    def _around(self, needle: str) -> list[str]:
        text = self._text
        found: dict[str, None] = {}
        at = text.find(needle)
        while at >= 0:
            end = text.find("\0", at + 1)
            found[text[text.rfind("\0", 0, at + 1) + 2 : end]] = None
            at = text.find(needle, end)
        return list(found)


class Reach:
    """Follows imports outward from some files, only as far as each question needs."""

    def __init__(self, roots: list[str], files: Files, read: Callable[[str], str | None]) -> None:
        self._files, self._read = files, read
        self._found = dict.fromkeys(roots)
        self._queue = list(self._found)
        self._everything = not roots

    def __contains__(self, path: str) -> bool:
        name = posixpath.basename(path)
        if not is_code(path) or suffix_of(path) in _NATIVE or name.endswith(_LOADED_BY_RUNNERS):
            return True
        if suffix_of(path) in _SCRIPTS and (".config." in name or "setup" in name.lower() or "__mocks__" in path):
            return True
        while path not in self._found and self._advance():
            pass
        return path in self._found or self._everything

    def all(self) -> list[str] | None:
        """Every file reached, or None if any source file may be."""
        while self._advance():
            pass
        return None if self._everything else list(self._found)

    def _advance(self) -> bool:
        if self._everything or not self._queue:
            return False
        path = self._queue.pop(0)
        try:
            follow = _FOLLOWERS.get(suffix_of(path))
            if len(self._found) > _MAX_FILES or (follow is None and is_code(path)):
                raise _Unfollowable
            text = self._read(path) if follow else ""
            if isinstance(text, Opaque | Excerpt):
                raise _Unfollowable
            for imported in _imported_by(path, text or "", self._files) if follow else ():
                if imported not in self._found:
                    self._found[imported] = None
                    self._queue.append(imported)
        except _Unfollowable:
            self._everything = True
        return True


@lru_cache(maxsize=2 * _MAX_FILES)
def _imported_by(path: str, text: str, files: Files) -> tuple[str, ...]:
    """Remembered, since the dead ends of one project mostly reach the same files."""
    return tuple(_FOLLOWERS[suffix_of(path)](path, text, files))


def imports_directly(path: str, text: str, other: str) -> bool:
    """Whether a Python file imports its neighbour, or a module of a top-level package. It needs no listing."""
    folder = posixpath.dirname(other).removeprefix("src").lstrip("/")
    near = "/" not in folder or posixpath.dirname(other) == posixpath.dirname(path)
    try:
        return near and path.endswith(".py") and other in _python(path, text, Files([other]))
    except _Unfollowable:
        return True


def _python(path: str, text: str, files: Files) -> Iterable[str]:
    folder = posixpath.dirname(path)
    modules = re.findall(r"""["']([A-Za-z_]\w*(?:\.\w+)+)["':]""", text)[:50]  # as in mock.patch("shop.price.total")
    modules += _imported_modules(text)
    stems = set()
    for module in modules:
        names = module.lstrip(".").split(".")
        dots = len(module) - len(module.lstrip("."))
        base = posixpath.normpath(posixpath.join(folder, *[".."] * (dots - 1))) if dots else "."
        stems |= {posixpath.normpath(posixpath.join(base, *names[:end])) for end in range(1, len(names) + 1)}
    for stem in sorted(stems):
        found = files.ending(stem + ".py") + files.ending(stem + "/__init__.py")
        yield from _nearest(found, folder, files) if len(found) > 1 else found
    while True:
        implicit = [posixpath.join(folder, name) for name in ("conftest.py", "__init__.py")]
        yield from (file for file in implicit if file in files)
        if not folder:
            break
        folder = posixpath.dirname(folder)
    if any(sign in text for sign in _PYTHON_ESCAPES):
        raise _Unfollowable


def _imported_modules(text: str) -> Iterable[str]:
    """`from a import b as c` gives `a.b`, and `from . import b` gives `.b`."""
    for package, names in re.findall(_PYTHON_IMPORT, text):
        prefix = package + "." if package.strip(".") else package
        for clause in re.sub(r"#.*|[()\\]", " ", names).split(","):
            if words := clause.split():
                yield prefix + words[0]


def _nearest(modules: list[str], folder: str, files: Files) -> list[str]:
    """Of equally named modules, a script's neighbour or those of the importer's own distribution come first."""
    if posixpath.join(folder, "__init__.py") not in files and posixpath.basename(folder) not in ("test", "tests"):
        modules = [module for module in modules if posixpath.dirname(module) == folder] or modules
    while folder and not any(f"{folder}/{name}" in files for name in ("pyproject.toml", "setup.py")):
        folder = posixpath.dirname(folder)
    return [module for module in modules if module.startswith(folder + "/")] or modules


def _script(path: str, text: str, files: Files) -> Iterable[str]:
    for _, specifier in re.findall(_SCRIPT_IMPORT, text):
        if not specifier or "${" in specifier:
            raise _Unfollowable
        if not specifier.startswith("."):
            names = specifier.split("/")
            local = files.under(names[1] if specifier[0] == "@" and names[1:] else names[0])
            if names[0] in ("@", "~") or specifier[0] in "#$/" or any(map(is_code, local)):
                raise _Unfollowable  # an alias, or a package of this workspace
            continue
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))
        stems = (target.removesuffix("." + suffix_of(target)) if is_code(target) else target, target + "/index")
        candidates = [target, target + ".json", *(f"{stem}.{suffix}" for stem in stems for suffix in _SCRIPTS)]
        found = [candidate for candidate in map(posixpath.normpath, candidates) if candidate in files]
        if not found:
            raise _Unfollowable  # built from source that is elsewhere
        yield from found
    if any(sign in text for sign in _SCRIPT_ESCAPES):
        raise _Unfollowable


def _go(path: str, text: str, files: Files) -> Iterable[str]:
    def package(folder: str) -> list[str]:
        return [file for file in files.beside(folder) if file.endswith(".go")]

    yield from package(posixpath.dirname(path))
    for block in re.findall(r'(?m)^import\s*(\([^)]*\)|.*")', text):
        for name in re.findall(r'"([^"]+)"', block):
            if name == "os/exec":
                raise _Unfollowable
            parts = name.split("/")
            for manifest in files.ending("go.mod"):
                for start in range(1, len(parts) + 1):
                    folder = posixpath.join(posixpath.dirname(manifest), *parts[start:])
                    yield from (file for file in package(folder) if not file.endswith("_test.go"))


def _ruby(path: str, text: str, files: Files) -> Iterable[str]:
    for relative, name in re.findall(r"""\b(?:require(_relative)?|load|autoload\W+\w+,)[ (]*["']([^"']+)["']""", text):
        name = name.removesuffix(".rb") + ".rb"
        yield from files.ending(posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) if relative else name)
    yield from files.ending("spec_helper.rb")
    if any(sign in text for sign in ("rails", "Rails", "eitwerk", "Dir[", "Dir.glob", "File.expand_path", "system(")):
        raise _Unfollowable


_FOLLOWERS = {"py": _python, "pyi": _python, "go": _go, "rb": _ruby} | dict.fromkeys(_SCRIPTS, _script)
