"""The agent does not use the providers' SDKs. Here they check what it sends, and how it reads a reply."""

from collections.abc import Iterator

import pytest
from pydantic import TypeAdapter

from tests.agent.rig import KEY, address, read
from tests.support.model import Call, Model

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))


def request_type(provider):
    if provider == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Type
    elif provider == "openai":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Type
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Type
    return TypeAdapter(Type)


def unrolled(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {key: unrolled(item) for key, item in value.items()}
    return [unrolled(item) for item in value] if isinstance(value, list | Iterator) else value


def ask_through_the_sdk(provider, url):
    """The reply's tool call, and its output tokens."""
    question = [{"role": "user", "content": "Go."}]
    tool = {"name": "Read"}
    if provider == "anthropic":
        import anthropic

        with anthropic.Anthropic(api_key=KEY, base_url=url) as client:
            reply = client.messages.create(model="scripted", max_tokens=9, messages=question, tools=[tool])
        return reply.content[0].id, reply.usage.output_tokens
    import openai

    with openai.OpenAI(api_key=KEY, base_url=url) as client:
        if provider == "openai":
            reply = client.responses.create(model="scripted", input=question, tools=[tool])
            return reply.output[0].call_id, reply.usage.output_tokens
        reply = client.chat.completions.create(model="scripted", messages=question, tools=[tool])
        return reply.choices[0].message.tool_calls[0].id, reply.usage.completion_tokens


def test_requests_fit_the_sdks_types(project, provider):
    (project.root / "shot.png").write_bytes(PNG)
    steps = [[read("calc.py"), read("shot.png"), read("absent")]]
    run = project.run(steps, "--image", "shot.png", "--reasoning", "high", provider=provider)
    adapter = request_type(provider)
    assert len(run.requests) == 2
    for request in run.requests:
        assert unrolled(adapter.validate_python(request.body)) == request.body  # an unknown field would be dropped
    with pytest.raises(ValueError):
        adapter.validate_python(run.requests[0].body | {"model": None})


def test_the_sdk_signs_a_request_and_reads_its_reply_alike(project, provider):
    call = Call("Read", {"file_path": "calc.py"}, id="call_7")
    with Model([call]) as model:
        call_id, output_tokens = ask_through_the_sdk(provider, address(model, provider))
    run = project.run([call], provider=provider)
    ours, theirs = run.requests[0], model.requests[0]
    assert ours.path == theirs.path
    for name, value in theirs.headers.items():
        if not name.startswith(("x-stainless", "user-agent", "host", "content-length")):
            assert ours.headers.get(name) == value, name
    assert call_id in run.requests[1].text and run.envelope["usage"]["output_tokens"] == 2 * output_tokens
