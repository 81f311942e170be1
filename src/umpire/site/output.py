"""The files of a site while it is built. If any text holds a secret, nothing is published."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred
from umpire.system.redact import redact
from umpire.system.text import count, dollars, duration, printable

MARKER = ".umpire-site.json"  # lists what a build owns in its folder
_ASSETS = Path(__file__).with_name("assets")


class Secret(UmpireError):
    def __init__(self, place: str, fix: str = "Take it out of its source") -> None:
        super().__init__(f"Nothing was published: {place} holds a secret. {fix}, and replace the secret.")


class Output:
    """`links` are the sections of the navigation beyond the workspace, as text and address."""

    def __init__(self, folder: Path, links: list[tuple[str, str]]) -> None:
        self._folder, self._links, self._clean, self._place = folder, links, set[str](), ""
        self._templates = SandboxedEnvironment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=self._shown,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._templates.filters.update(
            count=count, dollars=dollars, duration=duration, when=_when, number="{:,}".format
        )
        shutil.copytree(_ASSETS, folder / "assets", copy_function=shutil.copyfile)

    def page(self, path: str, template: str, **context: Any) -> None:
        self._place = path
        shared = {"root": "../" * path.count("/"), "links": self._links, "path": path}
        self.file(path, self._templates.get_template(template).render(shared | context), is_checked=True)

    def data(self, path: str, value: Any) -> None:
        """As a script, since a page that is opened from a disk may not fetch."""
        if has_secret(value):
            raise Secret(path)
        body = json.dumps(value, separators=(",", ":"), allow_nan=False)
        self.file(path, f"umpire.receive(JSON.parse({json.dumps(body)}));\n", is_checked=True)

    def file(self, path: str, text: str, *, is_checked: bool = False) -> None:
        if not is_checked and redact(text, guess=False) != text:
            raise Secret(path)
        (target := self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode(errors="replace"))

    def _shown(self, value: Any) -> Any:
        if type(value) is not str:
            return "" if value is None else value
        if value not in self._clean and has_secret(value):
            raise Secret(self._place)
        self._clean.add(value)
        return printable(value)


def has_secret(value: Any) -> bool:
    text = "\n\0\n".join(set(_texts(value)))
    return redact(text) != text


@contextmanager
def publishing(out: Path, links: list[tuple[str, str]]) -> Iterator[Output]:
    """Replaces an earlier build in `out`, and leaves any other file there alone."""
    if out.exists() and not out.is_dir():
        raise UmpireError(f"{out} is a file. Give --out a folder.")
    made, owned = not out.exists(), _owned(out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".building-", dir=out) as scratch:
            (new := Path(scratch, "new")).mkdir()
            yield Output(new, links)
            names = sorted(os.listdir(new))
            if theirs := [name for name in names if name not in owned and os.path.lexists(out / name)]:
                raise UmpireError(f"{out / theirs[0]} is not from an earlier build. Move it, or give another --out.")
            with deferred():
                for name in owned & set(os.listdir(out)):
                    os.rename(out / name, Path(scratch, f"old-{name}"))
                (out / MARKER).write_text(json.dumps({"schema_version": 1, "files": names}))
                for name in names:
                    os.rename(new / name, out / name)
    finally:
        if made and not os.listdir(out):
            out.rmdir()


def _owned(out: Path) -> set[str]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return set(json.loads((out / MARKER).read_bytes())["files"])
    return set()


def _texts(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(each := pending.pop(), str):
            yield each
        elif isinstance(each, dict):
            pending += [*each, *each.values()]
        elif isinstance(each, list | tuple):
            pending += each


def _when(moment: float | datetime) -> str:
    moment = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
