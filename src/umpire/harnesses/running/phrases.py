"""The words in which harnesses report a failure that they give no field for.

Every harness's words are tried on every message, since a `command` arm may wrap any of them.
"""

import re
from functools import cache

from umpire.failures.kinds import Kind
from umpire.harnesses import REGISTRY, load

# Phrases that several harnesses or libraries share. Each harness has its own in `result.PHRASES`.
# The first kind that matches wins, so the empty lists are here to fix the order.
_SHARED: dict[Kind, list[str]] = {
    Kind.CONTEXT_EXCEEDED: [],
    Kind.OUTPUT_LIMIT: [],
    Kind.POLICY_REJECTION: [r"response was blocked (?:due to|by)"],
    Kind.MALFORMED_TOOL_ARGUMENTS: [],
    Kind.AUTHENTICATION: [r"(?:api key|token)\W* (?:is )?not set"],
    Kind.UNAVAILABLE: [],
    Kind.PROTOCOL_ERROR: [
        r"(?:missing|without a) finish reason",
        r"ended without (?:sending )?any (?:chunks|output)",
        r"returned (?:an )?empty (?:or malformed )?response",
    ],
    Kind.NETWORK: [r"peer closed connection", r"unexpected eof during", r"api error: terminated"],
}


@cache
def phrases() -> dict[Kind, re.Pattern[str]]:
    merged: dict[Kind, list[str]] = {}
    for table in (_SHARED, *(getattr(load(name, "result"), "PHRASES", {}) for name in REGISTRY)):
        for kind, patterns in table.items():
            merged.setdefault(kind, []).extend(patterns)
    return {kind: re.compile("|".join(patterns)) for kind, patterns in merged.items() if patterns}
