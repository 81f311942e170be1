"""Reads an image for a model."""

from __future__ import annotations

import base64
import re
from pathlib import Path

from umpire.agent.messages import Image
from umpire.system.errors import UmpireError

_MAX_BYTES = 5 * 1024 * 1024 * 3 // 4  # Anthropic takes 5 MiB once it is encoded
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def media_type(start: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), None)


def load_image(path: Path) -> Image:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    kind = media_type(data)
    if not kind:
        raise UmpireError(f"{path} is not a PNG, JPEG, GIF or WebP image. Convert it to one of those.")
    if len(data) > _MAX_BYTES:
        raise UmpireError(f"{path} is larger than {_MAX_BYTES / 2**20:g} MiB. Scale it down.")
    return Image(path.name, kind, base64.b64encode(data).decode())
