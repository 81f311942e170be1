"""Ways in which a check that runs in a copy would still reach the code at the project's own path."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "GOWORK")
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl*.py")


def leaks(root: Path, stage: Path, lent: list[str], command: str, env: Mapping[str, str]) -> Iterator[str]:
    """Each as the start of a sentence. A path into a lent folder, such as `.venv/bin/python`, is no leak."""

    def leads_in(text: str) -> bool:
        inside = re.findall(rf"{re.escape(str(root))}(?![\w.-])/?([^\s'\":,]*)", text)
        return any(not any(f"{path}/".startswith(f"{name}/") for name in lent) for path in inside)

    if leads_in(command):
        yield "the command"
    yield from (f"${name}" for name in _SEARCH_PATHS if leads_in(env.get(name, "")))
    for folder in _site_packages(root, lent, env):
        for file in (file for pattern in _POINTERS for file in folder.glob(pattern)):
            if leads_in(file.read_text(errors="replace")):
                yield f"the editable install {file.name}"
    for parent, folders, names in os.walk(stage):
        for link in (Path(parent, name) for name in folders + names):
            if link.is_symlink() and leads_in(str(link.resolve())):
                yield f"the link {link.relative_to(stage)}"


def _site_packages(root: Path, lent: list[str], env: Mapping[str, str]) -> set[Path]:
    """Of the project's own environments, the active one, and the user's."""
    programs = (shutil.which(name, path=env.get("PATH")) for name in ("python", "python3", "pytest"))
    prefixes = [root / name for name in lent] + [Path(program).parents[1] for program in programs if program]
    prefixes += [Path(env[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in env]
    prefixes.append(Path(env.get("HOME", ""), ".local"))
    return {folder for prefix in prefixes for folder in prefix.glob("lib/python*/*-packages")}
