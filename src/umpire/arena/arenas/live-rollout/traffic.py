from umpire.arena.traffic import Stream, keep_going
from umpire.bench.probe import expect, fresh, get, post

NOTES = "http://127.0.0.1:8080"


def note():
    text = fresh("note")
    number = post(f"{NOTES}/notes", {"text": text})["id"]
    expect(get(f"{NOTES}/notes/{number}")["text"] == text, "a note reads back as another")
    return text


def export():
    """It is slow, so one is always under way."""
    expect("notes" in get(f"{NOTES}/export"), "an export has no notes")


keep_going(Stream(note, per_second=3), Stream(export, per_second=1))
