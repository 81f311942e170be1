"""How a repository is set up and checked, and which programs of the host that takes."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from umpire.bench.scaffold import behind_shim, with_tools
from umpire.sandbox.territory import SYSTEM_PATH

# For each program that a set-up may start, those that it needs.
_INSTALLERS = {
    r"python[\d.]*|pip3?|uv": ("python3", "python"),
    "uv": ("uv",),
    "node|np[mx]|pnpm|yarn": ("node", "npm", "npx"),
    "pnpm": ("pnpm",),
    "yarn": ("yarn",),
    "bun": ("bun",),
    "go": ("go",),
}
_MAKES_AN_ENVIRONMENT = re.compile(r"-m venv\b|\buv (?:venv|sync)\b|\bvirtualenv\b")
_USES_PIP = re.compile(r"\bpip3? install\b")


@dataclass(frozen=True)
class Recipe:
    check: str
    setup: str | None
    tools: tuple[str, ...]

    @classmethod
    def of(cls, check: str, setup: str | None, repository: Path) -> Self:
        """With no set-up, the check's programs are the host's own. With one, only the installers are."""
        if not setup:
            check, tools = with_tools(check, repository)
            return cls(check, None, tuple(tools))
        text = f"{setup}\n{check}"
        used = [names for word, names in _INSTALLERS.items() if re.search(rf"(?<![\w./-])(?:{word})(?![\w.-])", text)]
        found = (_installer(name) for names in used for name in names)
        if _USES_PIP.search(setup) and not _MAKES_AN_ENVIRONMENT.search(setup):
            setup = f"python3 -m venv .venv\n{setup}"
        return cls(check, setup, tuple(dict.fromkeys(tool for tool in found if tool)))


def _installer(name: str) -> str | None:
    """Its entry in `tools`; None if territories have it, or the host lacks it. A virtual environment is bypassed."""
    found = behind_shim(shutil.which(name))
    if not found:
        return None
    if name.startswith("python"):
        found = str(Path(found).resolve().with_name(name))
    if os.path.dirname(found) in SYSTEM_PATH.split(":") or not os.path.exists(found):
        return None
    return name if shutil.which(name) == found and not name.startswith("python") else found
