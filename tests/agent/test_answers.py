"""What in a reply's text is an answer, and what is a thought or a tool call that the server left unparsed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.agent.answers import answer_in, holds_a_call

TOOLS = ("Read", "Bash")
JSON_CALL = '{"name": "Read", "arguments": {"file_path": "a.py"}}'
MARKUP = [
    f"<tool_call>\n{JSON_CALL}\n</tool_call>",
    '<tool_call>{"name": "read_file", "arguments": {',
    "<tool_call>\n<function=Read>\n<parameter=file_path>\na.py\n</parameter>\n</function>\n</tool_call>",
    "<function=Write>\n<parameter=content>\n```\ncode\n```\n</parameter>\n</function>",
    "<tool_call>Read\n<arg_key>file_path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>",
    "<|tool_call>call:Read{file_path:a.py}<tool_call|>",
    '<minimax:tool_call>\n<invoke name="Read">\n</invoke>\n</minimax:tool_call>',
    '<\uff5cDSML\uff5cinvoke name="Read">',
    "<\uff5ctool\u2581calls\u2581begin\uff5c><\uff5ctool\u2581call\u2581begin\uff5c>Read{}",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.Read:0<|tool_call_argument_begin|>{}",
    f"[TOOL_CALLS][{JSON_CALL}]",
    '[TOOL_CALLS]Read[ARGS]{"file_path": "a.py"}',
    f"<|python_tag|>{JSON_CALL}",
    '<|channel|>commentary to=functions.Read <|constrain|>json<|message|>{"file_path": "a.py"}',
]


@pytest.mark.parametrize("markup", MARKUP)
def test_markup_is_a_call_unless_it_is_quoted(markup):
    for text in (markup, f"Let me look.\n{markup}\nI will wait.", f"<think>Hm.</think>{markup}"):
        assert holds_a_call(text, TOOLS), text
    for text in (f"It writes:\n~~~\n{markup}\n~~~", f"<think>{markup}</think>It adds."):
        assert not holds_a_call(text, TOOLS), text


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        (JSON_CALL, True),
        (f"```json\n{JSON_CALL}\n```", True),
        (f"{JSON_CALL}\n{JSON_CALL}", True),
        (f'{{"tool_calls": [{{"type": "function", "function": {JSON_CALL}}}]}}', True),
        ('{"type": "function", "name": "Bash", "parameters": {"command": "ls"}}', True),
        ('[Read(file_path="a.py")]', True),
        ('```tool_code\nprint(default_api.Read(file_path="a.py"))\n```', True),
        (f"I will look. <tool_call>{JSON_CALL}</tool_call>", True),
        (f"I will read the file.\n\n```json\n{JSON_CALL}\n```", True),
        (f"It has:\n```\ncode\n```\nLet's see the rest:\n{JSON_CALL}\n{JSON_CALL}", True),
        (f"Let me give an example:\n```json\n{JSON_CALL}\n```", False),
        ('I will use this:\n```json\n{"name": "Ada", "arguments": []}\n```', False),
        ('{"name": "Ada", "arguments": ["for", "against"]}', False),
        ('{"name": "Read", "lines": 3}', False),
        ("total(price=3)", False),
        (f"{JSON_CALL} is how a call looks.", False),
        (f"A call looks so:\n```json\n{JSON_CALL}\n```", False),
        (f"Qwen writes <tool_call>{JSON_CALL}</tool_call>, and the server parses it.", False),
        ("<tool_call> tags wrap each call, as in `<function=Read>`", False),
        ("The parser looks for [TOOL_CALLS] and <tool_call>", False),
    ],
)
def test_a_bare_call_must_be_the_whole_reply_or_be_announced_and_name_a_tool(text, is_call):
    assert holds_a_call(text, TOOLS) == is_call


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("\n<think>\nHm.\n</think>\n\nIt adds.", "It adds."),
        ("<thinking>It never ends", ""),
        ("Hm.\n```\ndraft\n```\n</think>\n\nIt adds.", "It adds."),
        ("Hm.\n</think>\n", ""),
        ("<think>Hm.</think><|im_end|>\n", ""),
        *[
            (text, text)
            for text in (
                "It ends with <|im_end|>",
                "It ends with:\n```\n</think>\n```",
                "It writes:\n<think>\nHm.\n</think>\nand the answer.",
                "a.txt\n<<<<<<< SEARCH\n</think>\n=======\n>>>>>>> REPLACE",
            )
        ],
        ("It strips <think>this</think>.", "It strips <think>this</think>."),
    ],
)
def test_only_a_leading_thought_is_left_out(text, answer):
    assert answer_in(text) == answer


@given(st.lists(st.sampled_from([*MARKUP, JSON_CALL, "[", "{", '"name":', "`", "\n", "<think>", "null"]), max_size=6))
def test_nothing_in_a_code_block_after_a_sentence_is_a_call(pieces):
    text = "".join(pieces)
    assert holds_a_call(text, TOOLS) in (True, False)
    assert not holds_a_call(f"For example:\n~~~\n{text}\n~~~", TOOLS)
