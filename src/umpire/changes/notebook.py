"""Jupyter notebooks: only the code of their cells counts, not outputs, ids or prose."""

from __future__ import annotations

import json
from typing import Any

from umpire.system.documents.canonical import canonical_json


def code_of(text: str) -> str:
    """The code cells as one program. A magic or a shell escape becomes a call, so that the rest parses."""
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return text
    lines = []
    for source in sources:
        for line in [source] if source.startswith("%%") else source.splitlines():
            code = line.lstrip()
            magic = code.startswith(("%", "!")) and not code.startswith(("% ", "!="))
            lines.append(f"{line[: len(line) - len(code)]}magic({code.rstrip()!r})" if magic else line)
    return "\n".join(lines) + "\n"


def edit_cell(text: str, cell_id: str | None, source: str, *, mode: str, kind: str | None) -> str:
    """The notebook after a cell is replaced, inserted (after `cell_id`) or deleted. Raises ValueError."""
    try:
        notebook = json.loads(text)
        cells: list[dict[str, Any]] = notebook["cells"]
        at = -1 if cell_id is None and mode == "insert" else _position(cells, cell_id or "")
        if mode == "delete":
            del cells[at]
        elif mode == "insert":
            cells.insert(at + 1, {"cell_type": kind or "code", "source": source})
        else:
            cells[at] |= {"source": source, "cell_type": kind or cells[at]["cell_type"]}
        return canonical_json(notebook)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("not a notebook with that cell") from error


def _position(cells: list[dict[str, Any]], cell_id: str) -> int:
    ids = [cell.get("id") for cell in cells]
    return ids.index(cell_id) if cell_id in ids else int(cell_id.removeprefix("cell-"))
