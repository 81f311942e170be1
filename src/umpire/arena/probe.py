"""For an arena's verifiers in Python, beside `umpire.bench.probe`."""

from __future__ import annotations

import hmac
import os

from umpire.bench.probe import state


def value(prefix: str) -> str:
    """The next test value. Every seat of a match gets the same ones, and they do not give the secret seed away."""
    state["values"] = state.get("values", 0) + 1
    message = f"{os.environ['UMPIRE_MATCH']} {state['values']}"
    digest = hmac.digest(os.environ["UMPIRE_SCENARIO_SEED"].encode(), message.encode(), "sha256")
    return f"{prefix}-{digest.hex()[:12]}"
