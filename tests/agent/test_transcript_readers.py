"""The agent's stored conversation and its ATIF file tell the same story."""

from tests.agent.rig import TASK, bash, edit, read, write
from tests.support import transcripts
from tests.support.model import Call
from tests.support.shop import BUG, CHECK, WRONG, code
from umpire.guard.events import CommandEnded, DetachedCommandEnded, FileSeen, Prompt, Result


def test_both_records_of_a_run_are_read(project, home, tmp_path):
    project.commit()
    job = [bash("echo one; exit 3", run_in_background=True), Call("Jobs", {"action": "read", "id": 1, "timeout": 9000})]
    steps = [read("calc.py"), edit(BUG, WRONG), bash(CHECK), edit(WRONG, BUG), edit(BUG, WRONG), write("new", ""), *job]
    project.run([*steps, "No luck."], "--transcript", tmp_path / "run.json")

    (session,) = transcripts.stored(home)
    (trajectory,) = transcripts.read(tmp_path / "run.json")
    made = ["EditProposed", "EditMade"]
    for conversation in session, trajectory:
        assert (conversation.transcript.id, conversation.transcript.folder) == (
            session.transcript.id,
            str(project.root),
        )
        assert conversation.kinds() == [
            *("ConversationStarted", "Prompt", "FileSeen", *made, "CommandProposed", "CommandEnded", *made),
            *("EditProposed", "FileSeen", *made, "CommandProposed", "CommandDetached", "DetachedCommandEnded"),
            "TurnEnded",
        ]
        assert conversation.of(Prompt)[0].text == TASK
        assert [event.text for event in conversation.of(FileSeen)] == [code(BUG), None]
        (check,) = conversation.of(CommandEnded)
        assert check.result.exit_code == 1 and check.result.output.endswith("FAILED (failures=1)")
        assert conversation.of(DetachedCommandEnded)[0].result == Result(3, "one\n")
        assert transcripts.rulings(conversation) == (["fail"], ["deny"])
