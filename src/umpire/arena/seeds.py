"""The secret seeds of draws. They are kept outside a week's folder, so that the folder can be published at any time."""

from __future__ import annotations

import json
import os
import re
import secrets
from pathlib import Path

from umpire.arena.draw import Draw
from umpire.arena.log import sha256
from umpire.arena.week import DRAW, Tampered
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.redact import REDACTED

VARIABLES = ("UMPIRE_SCENARIO_SEED", "AOE_SCENARIO_SEED")


def new_seed() -> str:
    return secrets.token_hex(32)


def keep(draw: Draw, seed: str) -> None:
    record = {"schema_version": 1, "seed": seed, "draw_sha256": draw.sha256}
    write_atomically(os.fspath(place_of(draw)), json.dumps(record).encode(), durable=True)


def check_origin(draw: Draw, folder: Path) -> None:
    """On the machine that made a draw, this detects a change to it even if all its hashes were rewritten too."""
    if _record(draw).get("draw_sha256", draw.sha256) != draw.sha256:
        raise Tampered(f"{folder / DRAW} is not the draw that was made here with this seed.")


def recall(draw: Draw) -> str:
    for seed in (_record(draw).get("seed"), os.environ.get(VARIABLES[0])):
        if seed and sha256(seed) == draw.seed_sha256:
            return seed
    raise UmpireError(
        f"The draw's secret seed is not in {place_of(draw)}. Copy that file from the machine that made the draw, "
        f"or set {VARIABLES[0]}."
    )


def place_of(draw: Draw) -> Path:
    return Path(home.state_folder(), "seeds", f"{sha256(draw.seed_sha256)[:24]}.json")


def _record(draw: Draw) -> dict[str, str]:
    try:
        return dict(json.loads(place_of(draw).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def scrub(text: str, seed: str) -> str:
    """Redacts the seed and any piece of it: a verifier's message may quote it, and may be cut short."""
    return re.sub(r"[0-9a-f]{8,}", lambda found: REDACTED if _overlaps(found[0], seed) else found[0], text)


def _overlaps(digits: str, seed: str) -> bool:
    return any(digits[at : at + 8] in seed for at in range(len(digits) - 7))
