"""A file that `init` changes and `uninstall` puts back, with a receipt for what it was like before."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Any

from umpire.system import home
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.files import read_bytes, write_atomically
from umpire.system.text import decode, encode_like

MAX_BYTES = 2 * 1024 * 1024
_RECEIPT_VERSION = 1


class ManagedFile:
    """`owner` tells apart the installations that share one of the user's files. Such a file is created private."""

    def __init__(self, path: Path, owner: str = "") -> None:
        self.path = path
        self._mode = 0o600 if owner else 0o644
        try:
            self._original = read_bytes(str(path), MAX_BYTES)
        except OSError as error:
            raise self.refusal(f"cannot be read ({error.strerror})") from None
        self._style = self._original or b""
        self.text = decode(self._style)
        if encode_like(self._style, self.text) != self._style:  # mixed line ends, which are kept as they are
            self.text = _verbatim(self._style)
            self._style = BOM_UTF8 if self._style.startswith(BOM_UTF8) else b""
        self._receipt_file = Path(home.state_folder(), "installs", digest(path.resolve(), owner) + ".json")
        self.receipt = self._read_receipt()

    @property
    def exists(self) -> bool:
        return self._original is not None

    def save(self) -> None:
        folder = next(parent for parent in self.path.parents if parent.exists())
        if not self.exists and folder.is_dir() and not any(folder.iterdir()):
            self.receipt["empty_folder"] = str(folder)
        write_atomically(str(self._receipt_file), json.dumps(self.receipt | {"version": _RECEIPT_VERSION}).encode())
        self._write()

    def release(self, *, keep: bool) -> None:
        """Drops the receipt. Unless the file is kept it is deleted, with the folders that were made for it."""
        if keep:
            self._write()
        else:
            self.path.unlink(missing_ok=True)
            kept = {Path(self.receipt.get("empty_folder", "/")), Path.home(), Path.cwd()}
            with suppress(OSError):  # stops at the first folder that is not empty
                for folder in self.path.parents:
                    if folder in kept:
                        break
                    folder.rmdir()
        self._receipt_file.unlink(missing_ok=True)

    def refusal(self, fault: str) -> UmpireError:
        return UmpireError(f"{self.path} {fault}, so it was left alone. Correct it and run this again.")

    def _write(self) -> None:
        data = encode_like(self._style, self.text)
        if data != self._original:
            try:
                write_atomically(str(self.path), data, self._mode)
            except OSError as error:
                raise self.refusal(f"cannot be written ({error.strerror})") from None

    def _read_receipt(self) -> dict[str, Any]:
        try:
            receipt = dict(json.loads(self._receipt_file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
        return receipt if self.exists and receipt.get("version") == _RECEIPT_VERSION else {}


def _verbatim(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape").removeprefix("\ufeff")
