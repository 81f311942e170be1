"""Reads the conversations that a test's harness has stored."""

import json
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass

from umpire.guard.events import EditProposed
from umpire.harnesses import readers
from umpire.harnesses.transcripts import Transcript


@dataclass
class Conversation:
    transcript: Transcript
    entries: list
    skipped: Counter

    def kinds(self):
        return [type(entry.event).__name__ for entry in self.entries]

    def of(self, kind):
        return [entry.event for entry in self.entries if isinstance(entry.event, kind)]

    def proposed_texts(self, before):
        """What each edit would make of a file that holds `before`."""
        return [text for event in self.of(EditProposed) for text in event.edit.apply(lambda path: before).values()]


def read(path):
    conversations = []
    for transcript in readers.identify(path):
        skipped = Counter()
        entries = list(readers.READERS[transcript.harness].entries(transcript, skipped))
        conversations.append(Conversation(transcript, entries, skipped))
    return conversations


def stored(home):
    """All under a scratch home folder. Reading must skip nothing, and leave no file behind."""
    before = set(home.rglob("*"))
    conversations = [found for path in readers.stored_files({"HOME": str(home)}) for found in read(path)]
    assert [conversation.skipped for conversation in conversations if conversation.skipped] == []
    assert set(home.rglob("*")) == before
    return conversations


def scan(conversation):
    """What `umpire scan --json` says of it."""
    argv = [sys.executable, "-m", "umpire", "scan", "--json", conversation.transcript.path]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=60, check=True)
    (scanned,) = json.loads(done.stdout)["conversations"]
    assert scanned["errors"] == []
    return scanned


def rulings(conversation):
    """The verdicts of its checks, and the actions of its findings."""
    scanned = scan(conversation)
    return [check["verdict"] for check in scanned["checks"]], [finding["action"] for finding in scanned["findings"]]
