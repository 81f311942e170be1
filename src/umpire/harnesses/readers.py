"""Every transcript reader, and the way to find the right one for a file."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from umpire.harnesses.claude_code import transcript as claude_code
from umpire.harnesses.codex import transcript as codex
from umpire.harnesses.copilot import transcript as copilot
from umpire.harnesses.gemini import transcript as gemini
from umpire.harnesses.gptme import transcript as gptme
from umpire.harnesses.opencode import transcript as opencode
from umpire.harnesses.transcripts import Reader, Transcript, atif, own_agent

READERS: dict[str, Reader] = {
    "codex": codex,
    "copilot": copilot,
    "gemini": gemini,
    "opencode": opencode,
    "umpire": own_agent,
    "gptme": gptme,
    "claude-code": claude_code,  # late, since its first lines may be bookkeeping that has to be read past
    "atif": atif,
}


def stored_files(env: Mapping[str, str]) -> Iterator[Path]:
    """The files in which any harness keeps conversations, for a user with this environment."""
    for reader in READERS.values():
        yield from reader.stored(env)


def identify(path: Path) -> list[Transcript]:
    """The conversations in a file, whatever its name or place. Empty if no harness wrote it."""
    for reader in READERS.values():
        if transcripts := reader.identify(path):
            return transcripts
    return []


def is_companion(path: Path) -> bool:
    """Whether the file is read as part of another, or is a harness's metadata. A walk of a folder leaves it out."""
    return any(reader.is_companion(path) for reader in READERS.values())
