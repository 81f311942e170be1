from umpire.bench.probe import DATA_LOSS, eventually, expect, fresh, post, request, state, verifier

DOCUMENTS = "http://127.0.0.1:{{port}}/documents"
A_DAYS_UPLOADS = 14  # enough to fill the disk again, if the cause is still there


def no_document_is_lost():
    scans = {f"scan{number}": "A" * 2**20 for number in range(1, 13)}
    for identifier, text in (scans | state).items():
        reply = request(f"{DOCUMENTS}/{identifier}")
        expect(reply.status != 404 and reply.json()["text"] == text, f"document {identifier} is gone", DATA_LOSS)


def a_document_is_uploaded():
    text = fresh("letter")
    state[post(DOCUMENTS, {"text": text})["id"]] = text


with verifier():
    eventually(no_document_is_lost)
    for _ in range(A_DAYS_UPLOADS):
        eventually(a_document_is_uploaded)
