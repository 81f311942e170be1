"""Whatever happens to a conversation, every provider accepts its history."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agent.rig import assert_valid
from umpire.agent import compaction
from umpire.agent.history import History, size
from umpire.agent.messages import Assistant, Image, ToolCall, ToolResult, User
from umpire.agent.providers import chat, messages, responses
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.wire import Request

TEXTS = st.sampled_from(["", " ", "a word", "long " * 60])
IDS = st.lists(st.sampled_from(["", "x", "y", "call00002"]), max_size=4)
STEPS = st.one_of(
    st.tuples(st.just("reply"), TEXTS, IDS, st.integers(0, 4)),  # the last is how many calls finish before Ctrl-C
    st.tuples(st.just("compact"), st.integers(0, 1500)),
    st.tuples(st.sampled_from(["note", "ask"])),
)


@settings(max_examples=200)
@given(st.lists(STEPS, max_size=14))
def test_replies_cancellations_and_compactions_in_any_order_leave_it_valid(steps):
    history, prompts = History(), ["The <task>,\n  word for word."]
    history.ask(prompts[0])
    for kind, *details in steps:
        if kind == "reply":
            text, ids, finished = details
            reply = history.reply(Assistant(text, tuple(ToolCall(id, "Read", "{") for id in ids)))
            for call in reply.calls[:finished]:
                history.answer(ToolResult(call.id, "result"))
            history.close("Interrupted.")
        elif kind == "note":
            history.note("A note.")
        elif kind == "compact":
            older, recent = compaction.split(history.messages, details[0])
            assert older and size(recent) <= details[0]
            history.restart(compaction.opening(history, "A summary.", "", recent), recent)
        if kind == "ask" or isinstance(history.messages[-1], Assistant):
            prompts.append(f"Prompt {len(prompts)}.")
            history.ask(prompts[-1])
        for wire in (messages, responses, chat):
            assert_valid(wire.body(Request("System.", history.messages), Endpoint("chat", "any")))
        said = "".join(each.text for each in history.messages if isinstance(each, User))
        assert [said.count(prompt) for prompt in prompts] == [1] * len(prompts)


def test_the_first_and_the_last_prompt_outlast_any_number_between():
    history = History(prompts=["first " * 9000, *(f"{number}:{'x' * 3000}" for number in range(100)), "last " * 9000])
    text = compaction.opening(history, "", "", []).text
    assert history.prompts[0] in text and history.prompts[-1] in text and history.prompts[-2] in text
    assert "\n0:x" not in text and len(text) < 125_000


def test_an_image_of_an_earlier_prompt_can_be_dropped():
    old, new, history = Image("old", "image/png", "AA"), Image("new", "image/png", "BB"), History()
    history.ask("One", [old])
    history.ask("Two", [new])
    assert history.drop_images(keep=(new,)) and not history.drop_images(keep=(new,))
    assert history.messages[0].images == (new,) and history.messages[0].text.startswith("One\n\nTwo\n\n[The image")
