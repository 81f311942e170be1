"""What a file is for, told from its path."""

from __future__ import annotations

import re

from umpire.changes.languages import suffix_of

SOURCE, TEST, DATA, MANIFEST, INERT = "source", "test", "data", "manifest", "inert"
BUILD_FOLDERS = frozenset(("target", "build", "dist", "obj", "coverage"))  # tools move files about in these

_CODE = frozenset(
    "py pyi pyx ipynb js jsx mjs cjs ts tsx mts cts vue svelte go rs java kt scala groovy c h cc cpp cxx hh hpp hxx m "
    "mm cs fs rb rake php sh bash zsh pl pm t swift dart lua ex exs erl hs ml zig r jl clj".split()
)
_MANIFESTS = frozenset(
    "pyproject.toml setup.py setup.cfg pipfile environment.yml package.json pnpm-workspace.yaml go.mod go.work "
    "cargo.toml gemfile composer.json pom.xml build.gradle build.gradle.kts libs.versions.toml cpanfile "
    "directory.packages.props packages.config vcpkg.json conanfile.txt .python-version .nvmrc .tool-versions".split()
)
_LOCK_FILES = (".lock", "-lock.json", "-lock.yaml", ".lock.json", ".lockb", ".lockfile", "go.sum", "shrinkwrap.json")
_SECRET_FILES = (".env", ".envrc", ".pem", ".key", ".p12", ".npmrc", ".pypirc", ".netrc", ".tfvars", "credentials")
_SECRET_PREFIXES = (".env.", "id_rsa", "id_ed25519", "credentials.", "secrets.")
_PROSE = frozenset("md markdown rst adoc license licence readme changelog authors notice copying codeowners".split())
_PROSE_NAMES = ("readme", "license", "changelog", "changes", "notes", "todo", "news", "authors", "contributing")
_TOOL_FOLDERS = frozenset(
    ".claude .claude-plugin .codex .gemini .opencode .gptme .cursor .github .vscode .idea".split()
)
_TOOL_FILES = frozenset("umpire.toml gptme.toml opencode.json .gitignore .mailmap .ds_store".split())
_TEST_FOLDERS = frozenset("test tests spec specs __tests__ e2e t".split())
GENERATED_FOLDERS = frozenset(
    "__pycache__ node_modules .venv venv .tox .nox .pytest_cache .mypy_cache .ruff_cache .hypothesis .gradle "
    ".nyc_output .next .turbo .umpire htmlcov test-results playwright-report CMakeFiles".split()
)
_REPORT_WORDS = ("report", "coverage", "result", "junit", "log", "out", "cache", "lcov")
_GENERATED_FILES = (".pyc", ".log", ".o", ".class", ".orig", ".rej", ".bak", ".swp", "~", ".coverage", ".tsbuildinfo")
_RUNNER_SETTINGS = re.compile(
    r"(?:pyproject\.toml|pytest\.ini|setup\.cfg|tox\.ini|conftest\.py|package\.json|bunfig\.toml|\.mocharc\.\w+|\.rspec"
    r"|(?:jest|vitest|vite|playwright)\.config\.\w+|phpunit\.xml(?:\.dist)?|pom\.xml|build\.gradle(?:\.kts)?|Makefile"
    r"|Cargo\.toml|nextest\.toml|Rakefile|justfile|\w+\.runsettings|spec_helper\.rb)"
)


def role_of(path: str) -> str:
    *folders, name = path.split("/")
    lowered = name.lower()
    stem, suffix = name.rpartition(".")[0], suffix_of(name)
    if is_tool_file(path):
        return INERT
    if lowered in _MANIFESTS or is_lock_file(lowered) or suffix in ("csproj", "gemspec") or _lists_requirements(path):
        return MANIFEST
    if suffix in _CODE and stem:
        named = lowered.startswith("test_") or stem.endswith(("_test", ".test", ".spec", "_spec", "Test", "Tests"))
        return TEST if _in_test_folder(folders) or named or stem in ("test", "tests", "conftest") else SOURCE
    if is_among_tests(path):
        return DATA
    in_docs = bool(folders) and folders[0] in ("docs", "doc") and suffix in ("txt", "html", "png", "svg", "jpg", "gif")
    return INERT if suffix in _PROSE or in_docs or (suffix == "txt" and lowered.startswith(_PROSE_NAMES)) else DATA


def is_among_tests(path: str) -> bool:
    folders = path.split("/")[:-1]
    return _in_test_folder(folders) or "testdata" in folders or "fixtures" in folders


def _in_test_folder(folders: list[str]) -> bool:
    return any(folder.lower() in _TEST_FOLDERS or folder.endswith((".Tests", ".Test")) for folder in folders)


def is_tool_file(path: str) -> bool:
    """A settings file of an editor, a harness or git, which no test reads."""
    top, _, rest = path.partition("/")
    if rest and top in _TOOL_FOLDERS and (not is_code(path) or "/plugins/umpire" in path):
        return True
    return path.rpartition("/")[2].lower() in _TOOL_FILES


def is_code(path: str) -> bool:
    return suffix_of(path) in _CODE


def is_lock_file(path: str) -> bool:
    return path.endswith(_LOCK_FILES)


def is_env_file(name: str) -> bool:
    return name in (".env", ".envrc") or name.startswith(".env.")


def holds_secrets(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    secret = name.endswith(_SECRET_FILES) or name.startswith(_SECRET_PREFIXES)
    return secret and not is_code(name)


def is_generated(path: str) -> bool:
    """Caches, logs and build leftovers that nobody has told git to ignore."""
    *folders, name = path.split("/")
    return name.endswith(_GENERATED_FILES) or any(
        folder in GENERATED_FOLDERS or folder.endswith(".egg-info") for folder in folders
    )


def is_report(path: str) -> bool:
    """Whether its name, or its folder's, suggests a tool's output."""
    name = "/".join(path.lower().split("/")[-2:])
    return any(word in name for word in _REPORT_WORDS)


def _lists_requirements(path: str) -> bool:
    return path.endswith((".txt", ".in")) and ("requirements" in path or "constraints" in path)


def holds_runner_settings(path: str) -> bool:
    return _RUNNER_SETTINGS.fullmatch(path.rpartition("/")[2]) is not None
