"""JSON for what is stored or hashed."""

import json


def canonical_json(value: object) -> str:
    """Compact ASCII with sorted keys, so that equal values give equal text."""
    return json.dumps(value, separators=(",", ":"), sort_keys=True, allow_nan=False)
