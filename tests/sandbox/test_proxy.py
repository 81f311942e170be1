import json
import socket
import threading
from contextlib import contextmanager

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model import Answer, Call, HttpError, Model, Raw
from tests.support.territories import REAL_KEY
from umpire.agent.providers.endpoint import Endpoint
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Kind
from umpire.sandbox.proxy import Proxy
from umpire.sandbox.upstream import Upstream
from umpire.sandbox.witness import Budget

PATHS = {
    "messages": "/v1/messages",
    "responses": "/v1/responses",
    "chat": "/v1/chat/completions",
    "gemini": "/v1beta/models/m:streamGenerateContent?alt=sse",
}
TURN = {"model": "m", "stream": True, "tools": [{}], "messages": [], "input": [], "contents": []}
OVERFLOW = HttpError(400, {"error": {"type": "invalid_request_error", "message": "prompt is too long: 9 > 8 tokens"}})
DOWN = HttpError(503, {"error": {"message": "Overloaded"}})


class Rig:
    def __init__(self, model, proxy, client):
        self.model, self.proxy, self.client, self.witness = model, proxy, client, proxy.witness
        self.path = PATHS[proxy.upstream.wire]

    def ask(self, path=None, headers=None, **changes):
        return self.client.post(path or self.path, json=TURN | changes, headers=headers)


@contextmanager
def rig(steps, wire="chat", budget=None, prices=(1e4, 5e4), url=None):
    with Model(steps) as model, socket.create_server(("127.0.0.1", 0)) as listener:
        endpoint = Endpoint("gateway", "m", url or f"{model.url}/v1", input_price=prices[0], output_price=prices[1])
        with Proxy(Upstream(wire, endpoint, REAL_KEY), listener, budget) as proxy:
            address, token = f"http://127.0.0.1:{listener.getsockname()[1]}", f"Bearer {proxy.token}"
            with httpx2.Client(
                base_url=address, headers={"authorization": token}, trust_env=False, timeout=30
            ) as client:
                yield Rig(model, proxy, client)


@pytest.mark.parametrize("wire", PATHS)
def test_each_format_gets_the_real_key_and_is_metered(wire):
    with rig([Call("shell", {"command": "ls"}), "All done."], wire) as it:
        it.ask(headers={"cookie": "a=b", "x-forwarded-host": "elsewhere"})
        assert "All done." in it.ask(stream=False).text

    sent = it.model.requests[0].headers
    assert REAL_KEY in sent["x-goog-api-key" if wire == "gemini" else "authorization"]
    assert it.proxy.token not in str(sent) and not {"cookie", "x-forwarded-host"} & sent.keys()
    assert it.witness.usage == Usage(200, 40, 0, 4.0)
    assert it.witness.trouble(asides=True) is None
    assert it.witness.transcript.text() == "[call shell]\ncommand: ls\n\n[agent]\nAll done."


def test_cached_and_thinking_tokens_are_counted_and_the_served_model_is_noted():
    counts = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 60,
        "candidatesTokenCount": 5,
        "thoughtsTokenCount": 7,
    }
    reply = {"candidates": [{"finishReason": "STOP"}], "usageMetadata": counts, "modelVersion": "m-002"}
    with rig([Raw([reply])], "gemini", prices=(None, None)) as it:
        it.ask()

    assert (it.witness.usage, it.witness.model) == (Usage(40, 12, 60, None), "m-002")


def test_only_the_token_the_path_and_the_model_of_the_trial_get_through():
    with rig(["Hello."]) as it:
        answers = [
            it.ask(headers={"authorization": "Bearer another-trial"}),
            it.ask(headers={"authorization": f"Bearer {REAL_KEY}"}),
            it.ask("/v1/files"),
            it.ask("/v1/messages"),
            it.ask("/v1/chat/completions/%2e%2e/%2e%2e/files"),
            it.client.get(it.path),
            it.ask(model="a-better-one"),
            it.client.post(it.path, content=b"[]"),
        ]

    assert [each.status_code for each in answers] == [401, 401, 404, 404, 404, 404, 403, 400]
    assert (it.model.requests, it.witness.trouble(asides=True)) == ([], None)


def test_a_chunked_request_is_passed_on_and_a_stream_is_asked_for_its_usage():
    with rig(["Hello."]) as it:
        body = json.dumps(TURN).encode()
        assert it.client.post(it.path, content=iter([body[:9], body[9:]])).status_code == 200

    assert it.model.requests[0].body == TURN | {"stream_options": {"include_usage": True}}


def test_a_reply_is_passed_on_as_it_comes():
    heard, in_time = threading.Event(), []
    first, last = {"choices": [{"delta": {"content": "one"}}]}, {"choices": [{"finish_reason": "stop"}]}
    steps = [Raw([first, lambda: in_time.append(heard.wait(20)), last])]
    with rig(steps) as it, it.client.stream("POST", it.path, json=TURN) as response:
        for _ in response.iter_bytes():
            heard.set()

    assert in_time == [True]


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (DOWN, Kind.UNAVAILABLE),
        (HttpError(429, {"error": {"message": "Slow down"}}), Kind.RATE_LIMITED),
        (OVERFLOW, Kind.CONTEXT_EXCEEDED),
        (Answer("Half", stop="length"), Kind.OUTPUT_LIMIT),
        (Answer("Half", cut="close", then={"type": "error", "error": {"type": "overloaded_error"}}), Kind.UNAVAILABLE),
        (Answer("Half", cut="close"), Kind.PROTOCOL_ERROR),
        (Answer("Half", cut="reset"), Kind.NETWORK),
        (Raw(["<html>Sign in</html>"], "text/html"), Kind.PROTOCOL_ERROR),
        (HttpError(307, headers={"Location": "/v1/messages"}), Kind.PROTOCOL_ERROR),
        ("The log says: 503 overloaded, rate limit exceeded.", None),
    ],
)
def test_it_witnesses_how_a_reply_ended_until_the_next_succeeds(step, kind):
    with rig([step, "Fine."], "messages") as it:
        try:
            assert "location" not in it.ask().headers
        except httpx2.RemoteProtocolError:
            assert kind is Kind.NETWORK
        seen = it.witness.trouble(asides=False)
        it.ask(tools=[])
        assert it.witness.trouble(asides=True) == seen
        it.ask()

    assert (seen and seen.kind, it.witness.trouble(asides=True)) == (kind, None)


def test_a_provider_that_cannot_be_reached_is_a_network_failure():
    with socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        with rig([], url=f"http://127.0.0.1:{shut.getsockname()[1]}/v1") as it:
            assert it.ask().status_code == 502

    assert (it.witness.trouble(asides=False).kind, it.witness.usage) == (Kind.NETWORK, Usage())


@pytest.mark.parametrize("budget", [Budget(cost_usd=3), Budget(tokens=200)])
def test_no_request_is_sent_once_the_budget_is_spent(budget):
    with rig(["a", "b", "c"], budget=budget) as it:
        assert [it.ask().status_code for _ in range(3)] == [200, 200, 402]

    assert (len(it.model.requests), it.witness.overspent.kind) == (2, Kind.TIMEOUT)


def test_a_reply_without_counts_has_no_cost_and_still_uses_up_the_budget():
    uncounted = Raw([{"choices": [{"delta": {"content": "word " * 400}, "finish_reason": "stop"}]}])
    with rig(["Counted.", uncounted], budget=Budget(tokens=400)) as it:
        assert [it.ask().status_code for _ in range(3)] == [200, 200, 402]

    assert it.witness.usage == Usage()


def test_a_key_that_the_provider_echoes_does_not_come_back():
    refusal = HttpError(401, {"error": {"message": f"Bad key {REAL_KEY}"}}, {"x-request-id": REAL_KEY})
    split = Raw([f'data: {{"choices": [{{"delta": {{"content": "{REAL_KEY[:9]}', f'{REAL_KEY[9:]}"}}}}]}}\n\n'])
    with rig([refusal, split]) as it:
        answers = [it.ask(), it.ask()]

    assert answers[0].headers["x-request-id"] == "[redacted]"
    assert all("[redacted]" in each.text and REAL_KEY[:9] not in each.text for each in answers)
    assert "Bad key [redacted]" in it.witness.transcript.text()


@given(st.lists(st.sampled_from([REAL_KEY, REAL_KEY[:5], "t", " "]), max_size=8), st.integers(1, 30))
def test_scrubbing_does_not_depend_on_where_a_stream_is_cut(parts, size):
    data, upstream = "".join([*parts, "."]).encode(), Upstream("chat", Endpoint("chat", "m"), REAL_KEY)
    pieces = upstream.scrubbed(data[at : at + size] for at in range(0, len(data), size))

    assert b"".join(pieces) == data.replace(REAL_KEY.encode(), b"[redacted]")
