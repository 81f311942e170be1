"""A file's content in the form that is stored and compared."""

from __future__ import annotations

import os
import stat
from functools import lru_cache

from umpire.changes.notebook import code_of
from umpire.changes.roles import holds_secrets, is_code, is_lock_file
from umpire.system.digest import digest, digest_file
from umpire.system.files import read_bytes
from umpire.system.redact import mask
from umpire.system.text import decode

MAX_TEXT_BYTES = 512 * 1024
MAX_NOTEBOOK_BYTES = 16 * 1024 * 1024  # mostly outputs, which are dropped
MAX_HASHED_BYTES = 256 * 1024 * 1024  # past this, size and time of change stand in for the hash

FORMS = {"lf=": ("", "\n"), "crlf=": ("", "\r\n"), "bom-lf=": ("\ufeff", "\n"), "bom-crlf=": ("\ufeff", "\r\n")}


class Opaque(str):
    """The hash that stands for a file that is binary, too large, a lock file or a store of secrets."""


class Excerpt(str):
    """The parts of a file that a transcript has shown. They need not parse, so they are compared as tokens."""


UNKNOWN = Opaque("#unknown")  # a file whose text a transcript has not shown


class Summarised(str):
    """The JSON of a `summary`, which stands for a file that was seen only on another machine."""


def is_unknown(content: object) -> bool:
    return isinstance(content, Opaque) and content.startswith(UNKNOWN)


def size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if path.endswith(".ipynb") else MAX_TEXT_BYTES


def from_bytes(path: str, data: bytes) -> str:
    if len(data) > size_limit(path) or (b"\0" in data and not data.startswith((b"\xff\xfe", b"\xfe\xff"))):
        return Opaque("#" + digest(data))
    text = decode(data)
    if is_lock_file(path) or holds_secrets(path):
        return Opaque("#" + digest(text))
    if path.endswith(".ipynb"):
        text = code_of(text)
    return mask(text, code=is_code(path))


def form_on_disk(root: str, path: str, content: str) -> str:
    """The key of `FORMS` under which a file's content gives its bytes again; empty if none does."""
    full = os.path.join(root, path)
    try:
        data = None if os.path.islink(full) else read_bytes(full, size_limit(path))
    except OSError:
        return ""
    return next((form for form in FORMS if exact_bytes(form, content) == data), "")


def exact_bytes(id: str, content: str) -> bytes | None:
    """The original bytes of a stored text. None unless its id starts with a key of `FORMS`."""
    form = id.partition("=")[0] + "="
    if form not in FORMS:
        return None
    mark, line_end = FORMS[form]
    return (mark + content.replace("\n", line_end)).encode("utf-8", "surrogateescape")


@lru_cache(8, typed=True)  # several rules ask for both sides of one edit
def from_text(path: str, text: str | None) -> str | None:
    if text is None or isinstance(text, Opaque):
        return text
    if isinstance(text, Excerpt):
        content = from_text(path, str(text))
        return Excerpt(content) if type(content) is str else content
    try:
        return from_bytes(path, text.encode("utf-8", "surrogateescape"))
    except UnicodeEncodeError:
        return from_bytes(path, text.encode("utf-8", "replace"))


def from_disk(root: str, path: str) -> str | None:
    """None if there is no such file."""
    full = os.path.join(root, path)
    try:
        status = os.lstat(full)
        if stat.S_ISLNK(status.st_mode):
            return from_bytes(path, os.fsencode(os.readlink(full)))  # as git stores it
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > size_limit(path):
            return Opaque("#" + (digest_file(full) if status.st_size <= MAX_HASHED_BYTES else stamp(full)))
        with open(full, "rb") as file:
            return from_bytes(path, file.read())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return Opaque("#" + stamp(full))


def read_text(path: str) -> str | None:
    """A file as an edit tool sees it; None if absent. Raises OSError if it cannot be read as text."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_NOTEBOOK_BYTES:
        raise OSError(f"{path} is not a text file of a size that can be edited")
    with open(path, "rb") as file:
        return decode(file.read())


def text_or_none(path: str) -> str | None:
    try:
        return read_text(path)
    except OSError:
        return None


def stamp(path: str) -> str:
    """Changes whenever the file does; empty if there is none."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
