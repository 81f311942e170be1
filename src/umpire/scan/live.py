"""The conversations that the hook has recorded in a project's ledger, in the form that a scan gives."""

from umpire.guard import steps
from umpire.guard.store.ledger import Ledger
from umpire.scan.conversation import Conversation


def latest_conversations(ledger: Ledger, limit: int) -> list[Conversation]:
    """The ledger has only a hash of each conversation's id, so that serves as the id."""
    conversations = []
    for session, harness in ledger.latest_conversations(limit):
        own = list(map(steps.load, ledger.steps(session)))
        conversations.append(
            Conversation(
                path="", harness=harness, id=session, folder="", started=own[0].at, ended=own[-1].at, steps=own
            )
        )
    return conversations
