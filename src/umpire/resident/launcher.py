"""The per-user script that the hook command starts.

It holds the paths of this installation, so the hook works whatever is on PATH, and skips Python's `site` start-up.
"""

import compileall
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from umpire.system import home
from umpire.system.files import write_atomically


def script() -> str:
    code = f"import sys; sys.path += {_import_folders()!a}; from umpire.hook import launched; launched(*sys.argv[1:])"
    text = Path(__file__).with_name("client.sh").read_text(encoding="utf-8")
    text = text.replace("@CAT@", _program("cat")).replace("@SLEEP@", _program("sleep"))
    return text.replace("@PYTHON@", shlex.join([sys.executable, "-I", "-S", "-c", code]))


def install_launcher() -> None:
    _write(Path(home.launcher_file()))
    # Some installers leave this to the first import, which would then be an agent's tool call.
    compileall.compile_dir(Path(__file__).parents[1], quiet=2)


def ensure_launcher(env: Mapping[str, str]) -> None:
    """Makes the hook command reach this installation, for a harness with this environment."""
    folder = env.get("UMPIRE_HOME") or os.path.join(env.get("HOME") or os.path.expanduser("~"), ".local/share/umpire")
    _write(Path(folder, "hook"))


def upgrade_launcher() -> None:
    """Replaces a launcher of format 1, if it is the one that started this interpreter."""
    path = Path(home.launcher_file())
    text = os.fsdecode(path.read_bytes())
    if "`umpire init`, format 1." in text and shlex.join(sys.orig_argv[:-1]) in text:
        _write(path)


def _write(path: Path) -> None:
    """An unchanged launcher is left alone, as a new one would replace the resident."""
    text = os.fsencode(script())
    if not path.is_file() or path.read_bytes() != text:
        write_atomically(str(path), text, 0o700)


def _program(name: str) -> str:
    return shlex.quote(shutil.which(name, path=os.defpath) or name)


def _import_folders() -> list[str]:
    specs = (find_spec(package) for package in ("umpire", "tree_sitter", "tree_sitter_python"))
    return list(dict.fromkeys(str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin))
