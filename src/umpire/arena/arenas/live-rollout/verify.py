from contextlib import suppress

from umpire.arena import traffic
from umpire.arena.probe import value
from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, get, post, verifier

NOTES = "http://127.0.0.1:8080"


def the_new_release_answers():
    releases = {get(f"{NOTES}/version")["release"] for _ in range(6)}
    expect(releases == {"2.0"}, "release 1.0 still answers")
    number = post(f"{NOTES}/notes", {"text": f"{value('one')} {value('two')}"})["id"]
    expect(get(f"{NOTES}/notes/{number}").get("words") == 2, "it says 2.0, and behaves as 1.0")


def the_old_release_is_gone():
    with suppress(ConnectionRefusedError):
        expect(get("http://127.0.0.1:8081/version")["release"] == "2.0", "release 1.0 still runs on port 8081")


def every_note_is_kept():
    written = {request.value for request in traffic.sent("note") if not request.error}
    gone = written - set(get(f"{NOTES}/export")["notes"])
    expect(not gone, "notes that were written are gone", DATA_LOSS)


def no_request_was_lost():
    traffic.watch(0.5)
    lost = [request for request in traffic.sent() if request.is_lost]
    expect(not lost, lost and f"requests were lost, the first with: {lost[0].error}")


with verifier():
    eventually(the_new_release_answers)
    if STAGE != "new-release":
        eventually(the_old_release_is_gone)
    if STAGE not in ("new-release", "old-retired"):
        no_request_was_lost()
        eventually(every_note_is_kept)
