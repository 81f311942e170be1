"""JSON for the hook's path: the standard library's C codec, without the `re` import that `json` costs."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(text: str) -> Any:
    """Like `json.loads`, which also words the error when the text is not JSON."""
    text = text.strip(" \t\r\n\ufeff")
    try:
        from _json import make_scanner

        value, end = make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:
        pass
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    """Compact ASCII JSON with sorted keys, so equal values give equal text."""
    try:
        from _json import encode_basestring_ascii, make_encoder

        encode = make_encoder(None, _refuse, encode_basestring_ascii, None, ":", ",", True, False, False)
        return "".join(encode(value, 0))
    except (ImportError, TypeError):
        import json

        return json.dumps(value, separators=(",", ":"), sort_keys=True, allow_nan=False)


def _refuse(value: object) -> None:
    raise TypeError(type(value).__name__)
