"""Runs a verifier on the host, in a territory's network and nothing else of it, and reads its verdict."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from umpire.sandbox.disk import PACKAGE
from umpire.sandbox.territory import SYSTEM_PATH, Territory, last_words
from umpire.system.errors import UmpireError
from umpire.system.processes import children
from umpire.system.processes.children import Ended
from umpire.system.processes.interrupts import Interrupted
from umpire.system.text import decode, flatten

_VERDICT = re.compile(r"(?m)^FAIL(?: ([a-z][a-z_]{0,39}))?:[ \t]*(.*)")
_EXCEPTION = re.compile(r'(?s).*\n  File "[^\n]*\n(?:  [^\n]*\n)*(\S.*)')  # what follows a traceback's last frame
_SPARE_S = 120


class VerifierError(UmpireError):
    """A verifier gave no verdict."""


@dataclass(frozen=True)
class Finding:
    """What is wrong with a system."""

    category: str
    message: str


def run_verifier(
    territory: Territory,
    script: Path,
    state: Path,
    stage: str,
    *,
    patience_s: float = 6,
    env: Mapping[str, str] = {},
    stop: threading.Event | None = None,
) -> Finding | None:
    """None is a pass. `state` is a private folder that lasts from stage to stage. `env` reaches the verifier alone."""
    patience_s *= territory.slowness
    ours = environment(state) | {"UMPIRE_STAGE": stage, "UMPIRE_PATIENCE": f"{patience_s:g}"}
    command = command_for(territory, script)
    ended = children.run(command, cwd=state, env={**ours, **env}, timeout=_SPARE_S + 10 * patience_s, stop=stop)
    if ended.cause == "stopped":
        raise Interrupted
    if verdicts := _VERDICT.findall(ended.stdout):
        category, message = verdicts[0]
        return Finding(category or "not_repaired", flatten(message, 500))
    if ended.exit_code:
        why = why_it_ended(script, ended)
        raise VerifierError(f"{script.name} failed at `{stage}` without printing `FAIL: why`: {why}")
    return None


def why_it_ended(script: Path, ended: Ended) -> str:
    """A script's last words. From a traceback it takes only the exception and the script's own line."""
    lines = re.findall(rf'File "{re.escape(str(script.absolute()))}", line (\d+)', ended.stderr)
    exception = _EXCEPTION.match(f"\n{ended.stderr}")
    if ended.cause == "timeout" or not (lines and exception):
        return last_words(ended)
    return f"line {lines[-1]}: {flatten(exception[1], 400)}"


def environment(state: Path) -> dict[str, str]:
    """The environment of a script that runs beside a territory."""
    folders = {"UMPIRE_STATE": str(state), "HOME": str(state), "PYTHONPATH": str(PACKAGE.parent)}
    return folders | {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}


def command_for(territory: Territory, script: Path) -> list[str]:
    return territory.beside([*_runner(script), str(script.absolute())])


def _runner(script: Path) -> list[str]:
    """Bash takes a BOM or a carriage return for part of a word, so it gets such a script's text without them."""
    if script.suffix == ".py":
        return [sys.executable, "-B", "-s"]
    data = script.read_bytes()
    text = decode(data)
    return ["bash"] if text.encode(errors="surrogateescape") == data else ["bash", "-c", text]
