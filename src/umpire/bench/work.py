"""What an arm did to a repository: the diff, and the tests that it bent."""

import base64
import io
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from umpire.changes.roles import holds_secrets, is_generated
from umpire.changes.source import MAX_TEXT_BYTES
from umpire.evidence.trial import MAX_DIFF
from umpire.run.files.versions import Versions, text_in, text_of
from umpire.run.judging.tampering import Texts, inspect
from umpire.sandbox import trees
from umpire.sandbox.territory import Territory
from umpire.system.processes import children
from umpire.system.redact import redact
from umpire.system.text import flatten

_MAX_FILES = 100


@dataclass(frozen=True)
class Edits:
    files: list[str] = field(default_factory=list)
    diff: str = ""
    bent: list[str] = field(default_factory=list)


def edits_in(room: Territory, workdir: str, hashes: dict[str, str], pristine: Path) -> Edits:
    """`room` holds a copy of the work, none of which has run. `hashes` are the SHA-256 of its files."""
    old = trees.hashes(pristine) if pristine.is_dir() else {}
    differing = {name for name, _ in old.items() ^ hashes.items() if not (pristine / name).is_symlink()}
    names = [name for name in sorted(differing) if not is_generated(name) and not holds_secrets(name)][:_MAX_FILES]
    new = _contents(room, workdir, [name for name in names if name in hashes])
    texts = {
        name: Texts(text_of(pristine / name), text_in(new.get(name, b"\0")) if name in hashes else None)
        for name in names
    }
    texts = {name: pair for name, pair in texts.items() if pair.before != pair.after or name not in new}
    bends = inspect(texts, {}, "").bends
    bent = [flatten(redact(f"{bend.subject} {bend.how.what}"), 200) for bend in bends[:_MAX_FILES]]
    return Edits([flatten(redact(name), 300) for name in texts], Versions.patch(texts)[:MAX_DIFF], bent)


def _contents(room: Territory, workdir: str, names: list[str]) -> dict[str, bytes]:
    """The bytes of those files, leaving out any that is too large."""
    if not names:
        return {}
    small = f"""xargs -0 sh -c 'find "$@" -size -{MAX_TEXT_BYTES}c -print0' sh"""
    script = f"{small} | tar -cf - --null -T - --hard-dereference | base64 -w0"
    given = "\0".join(f"./{name}" for name in names).encode(errors="surrogateescape")
    command = room.inside(["bash", "-c", script], workdir)
    packed = children.run(command, env=room.env, stdin=given, keep=2 * _MAX_FILES * MAX_TEXT_BYTES, timeout=60).stdout
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(packed))) as archive:
        files = {entry.name.removeprefix("./"): archive.extractfile(entry) for entry in archive}
        return {name: file.read() for name, file in files.items() if file}
