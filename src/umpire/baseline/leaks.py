"""Ways in which a check that runs in a copy of a project would still reach the code at the project's own path."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_SEARCH_PATHS = "PATH PYTHONPATH VIRTUAL_ENV UV_PROJECT_ENVIRONMENT NODE_PATH RUBYLIB PERL5LIB CLASSPATH GOWORK".split()
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl*.py")
_DROPS_PYTHONPATH = re.compile(r"\bPYTHONPATH=(?!\S*\$\{?PYTHONPATH)|\bpython[\d.]* -\w*[IE]\b|\benv -i\b")


@dataclass(frozen=True)
class Copy:
    root: Path  # of the project
    folder: Path
    shared: Sequence[str] = ()  # folders that hold none of the project's code, such as `.venv`

    def repoint(self, text: str) -> str:
        """The text with each path into the project turned into one into the copy."""
        return self._root_pattern().sub(lambda _: str(self.folder), text)

    def redirections(self, env: Mapping[str, str]) -> dict[str, str]:
        """The variables to change so that searches for code end in the copy."""
        changed = {
            name: self.repoint(env[name])
            for name in _SEARCH_PATHS
            if self.repoint(env.get(name, "")) != env.get(name, "")
        }
        folders = [folder for pointer in self._pointers(env) for folder in self._import_folders(pointer)]
        if folders:
            before = changed.get("PYTHONPATH") or env.get("PYTHONPATH")
            entries = [before, *folders] if before else folders
            changed["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(entries))
        return changed

    def leaks(self, command: str, env: Mapping[str, str]) -> Iterator[str]:
        """The leaks that `redirections` cannot stop, each as the start of a sentence."""
        if self.leads_back(command):
            yield "the command"
        for pointer in self._pointers(env):
            if _DROPS_PYTHONPATH.search(command) or not self._import_folders(pointer):
                yield f"the editable install {pointer.name}"
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [
                name for name in folders if os.path.relpath(f"{parent}/{name}", self.folder) not in self.shared
            ]
            for link in (f"{parent}/{name}" for name in folders + names):
                if os.path.islink(link) and self.leads_back(os.path.realpath(link)):
                    yield f"the link {os.path.relpath(link, self.folder)}"

    def leads_back(self, text: str) -> bool:
        """Whether the text has a path into the project. One into a shared folder, such as `.venv`, does not count."""
        return bool(self._paths_in(text))

    def _root_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w.]){re.escape(str(self.root))}(?![\w.-])")

    def _paths_in(self, text: str) -> list[str]:
        paths = re.findall(rf"{self._root_pattern().pattern}/?([^\n'\":,]*)", text)
        return [path for path in paths if not any(f"{path}/".startswith(f"{name}/") for name in self.shared)]

    def _pointers(self, env: Mapping[str, str]) -> list[Path]:
        """The editable installs of the project: in its own environments, the active one, and the user's."""
        programs = (shutil.which(name, path=env.get("PATH")) for name in ("python", "python3", "pytest"))
        prefixes = [self.folder / name for name in self.shared]
        prefixes += [Path(program).parents[1] for program in programs if program]
        prefixes += [Path(env[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in env]
        prefixes.append(Path(env.get("HOME", ""), ".local"))
        files = sorted({file for prefix in prefixes for file in pointers_in(prefix)})
        return [file for file in files if self.leads_back(file.read_text(errors="replace"))]

    def _import_folders(self, pointer: Path) -> list[str]:
        """Where the copy has what an install imports. Empty if a package is installed under another name."""
        text = pointer.read_text(errors="replace")
        paths = [Path(self.folder, path.strip()) for path in self._paths_in(text)]
        if pointer.suffix != ".py":
            return list(map(str, paths))
        modules = [path.parent if path.name == "__init__.py" else path for path in paths]
        return [str(module.parent) for module in modules if re.search(rf"['\"]{re.escape(module.stem)}['\"]", text)]


def pointers_in(prefix: Path) -> list[Path]:
    """The files by which a Python environment finds code outside itself."""
    pointers: list[Path] = []
    for folder in prefix.glob("lib/python*/*-packages"):
        for pattern in _POINTERS:
            pointers += folder.glob(pattern)
    return pointers
