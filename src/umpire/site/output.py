"""The files of a site while it is built. If any text holds a secret, nothing is published."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from umpire.site import pages
from umpire.site.pages import Links
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred
from umpire.system.redact import redact

MARKER = ".umpire-site.json"  # lists what a build owns in its folder


class Secret(UmpireError):
    def __init__(self, place: str, fix: str = "Take it out of its source") -> None:
        super().__init__(f"Nothing was published: {place} holds a secret. {fix}, and replace the secret.")


class Output:
    def __init__(self, folder: Path, links: Links) -> None:
        self._folder = folder
        self._links = links
        self._clean: set[str] = set()  # the texts that are known to hold no secret
        self._place = ""  # the page that is being rendered
        self._templates = pages.templates(self._refuse_secrets)

    def page(self, path: str, template: str, **context: Any) -> None:
        self._place = path
        shared = {"root": "../" * path.count("/"), "links": self._links, "path": path}
        self.file(path, self._templates.get_template(template).render(shared | context), is_checked=True)

    def local_page(self, path: str, **context: Any) -> None:
        """A page of the user's own records. No correction can withhold those, so a secret is only redacted."""
        template = pages.templates(pages.without_secrets).get_template(path)
        self.file(
            path, template.render(context, root="", links=self._links, path=path, now=time.time()), is_checked=True
        )

    def data(self, path: str, value: Any) -> None:
        """Writes JSON as a script, since a page that is opened from a disk may not fetch."""
        if has_secret(value):
            raise Secret(path)
        body = json.dumps(value, separators=(",", ":"), allow_nan=False)
        self.file(path, f"umpire.receive(JSON.parse({json.dumps(body)}));\n", is_checked=True)

    def file(self, path: str, text: str, *, is_checked: bool = False) -> None:
        if not is_checked and redact(text, guess=False) != text:
            raise Secret(path)
        target = self._folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode(errors="replace"))

    def _refuse_secrets(self, text: str) -> str:
        if text not in self._clean and has_secret(text):
            raise Secret(self._place)
        self._clean.add(text)
        return text


def has_secret(value: Any) -> bool:
    text = "\n\0\n".join(set(_texts(value)))
    return redact(text) != text


@contextmanager
def publishing(out: Path, links: Links) -> Iterator[Output]:
    """Replaces an earlier build in `out`, and leaves any other file there alone."""
    if out.exists() and not out.is_dir():
        raise UmpireError(f"{out} is a file. Give --out a folder.")
    made = not out.exists()
    owned = _owned(out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".building-", dir=out) as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            shutil.copytree(pages.ASSETS, new / "assets", copy_function=shutil.copyfile)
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
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list | tuple):
            pending += item
