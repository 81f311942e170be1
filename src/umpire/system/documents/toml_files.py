"""Reads a TOML file as people save it."""

from __future__ import annotations

import re
import tomllib
from typing import Any

from umpire.system.errors import UmpireError
from umpire.system.files import read_bytes
from umpire.system.text import decode

# What a word processor or a web page leaves in pasted text.
_LOOKALIKES = {"\u00a0": "a no-break space", "“": "a curly quote", "‘": "a curly quote", "\u200b": "an invisible space"}


def read_toml(path: str, limit: int) -> tuple[str, dict[str, Any]] | None:
    """Its text and its values, or None if there is no such file."""
    text = ""
    try:
        data = read_bytes(path, limit)
        if data is None:
            return None
        text = decode(data)
        text.encode()  # raises UnicodeError if `decode` met bytes that are not UTF-8
        return text, tomllib.loads(text)
    except UnicodeError:
        raise UmpireError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UmpireError(f"{path} cannot be read as TOML: {cause}. {_advice(text, str(error))}") from None


def _advice(text: str, error: str) -> str:
    position = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(position[1]) - 1] if position else ""
    if name := next((name for char, name in _LOOKALIKES.items() if char in line), None):
        return f"That line holds {name}; type it again."
    if "\\" in line and ("Unescaped" in error or "hex" in error):
        return "Put a Windows path or a pattern in single quotes."
    return "Correct the file."
