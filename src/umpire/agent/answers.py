"""Finds the answer in a reply's text. A server that cannot parse a model's markup leaves thoughts and calls there."""

from __future__ import annotations

import json
import re
from collections.abc import Collection

from umpire.system.thoughts import without_thought

_CODE = re.compile(r"(?ms)^[ \t]{0,8}(```|~~~).*?(?:^[ \t]{0,8}\1|\Z)|`[^`\n]*`")
_FENCED = re.compile(r"(?s)```\w*\n(.*)```")
_JSON_CALL = r"""\[?\s*\{\s*["'](?:name|type|function|tool|arguments|parameters)["']"""

# How a call begins in each family of chat templates. A tag alone is not enough, since an answer may speak of one.
_CALL_MARKUP = re.compile(
    "|".join(
        (
            rf"<\|?(?:tool_calls?|toolcall|tools|function_call|python_tag)\|?>\s*+{_JSON_CALL}",  # Hermes, Llama
            r"<\|?tool_call>\s*(?:call:\w+\{|[\w.-]+\s*(?:<arg_key>|</tool_call>|[({]))",  # Gemma, GLM
            r"<function=[\w.-]+>",  # Qwen Coder, Llama
            r"""<(?:\w+:|\W?dsml\W?)?invoke name=["']""",  # MiniMax, DeepSeek
            r"\[tool_(?:calls|request)\]\s*(?:[\[{]|[\w.-]+(?:\[args\]|\[call_id\]|\{))",  # Mistral, LM Studio
            r"<\W?tool.calls?.(?:section.)?(?:begin|start)\W?>(?:\s*<|[\w\[])",  # DeepSeek, Kimi
            r"<\|(?:channel|start)\|>[^\n]{0,80}\bto=functions\.",  # gpt-oss
        )
    ),
    re.IGNORECASE,
)
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][\w\u2581]{1,40}[|\uff5c]>|<end_of_turn>|</s>")
_ANNOUNCEMENT = re.compile(
    r"(?i)\b(?:I(?:['\u2019]ll| will| need to| am going to|['\u2019]m going to)|let(?: me|['\u2019]s))\b"
)
_EXAMPLE = re.compile(r"(?i)\b(?:example|illustrat|show you|looks? like|would)")
_BLOCK_START = re.compile(r"(?m)^(?:```|[\[{])")
_LAST_BLOCKS = 8  # each is parsed to the end of the text
_MARKUP_ENDS = (">", "}", "]")
_NAME_KEYS, _ARGUMENT_KEYS = ("name", "tool", "function"), ("arguments", "parameters", "input", "args")


def answer_in(text: str) -> str:
    """The text without its thought. Empty if only the tokens that end a turn are left."""
    said = without_thought(text)
    return said if _SPECIAL_TOKEN.sub("", said).strip() else ""


def holds_a_call(text: str, tools: Collection[str]) -> bool:
    """Whether the model tried to call a tool in its text. Markup in code, or in a sentence, is only quoted."""
    text = without_thought(text).strip()
    if _is_bare_call(text, tools) or _ends_in_an_announced_call(text, tools):
        return True
    prose = _CODE.sub("``", text)
    if prose.endswith(_MARKUP_ENDS):
        return bool(_CALL_MARKUP.search(prose))
    line_starts = (line.end() for line in re.finditer(r"(?m)^ {0,3}(?=[<\[])", prose))
    return any(_CALL_MARKUP.match(prose, start) for start in line_starts)


def _ends_in_an_announced_call(text: str, tools: Collection[str]) -> bool:
    """Whether the text ends as in "Let me read it:" and a call. Only the lead-in tells a call from an example."""
    for block in list(_BLOCK_START.finditer(text))[-_LAST_BLOCKS:]:
        if _is_bare_call(text[block.start() :], tools):
            lead = text[: block.start()].rstrip().rpartition("\n\n")[2]
            return bool(_ANNOUNCEMENT.search(lead)) and not _EXAMPLE.search(lead)
    return False


def _is_bare_call(text: str, tools: Collection[str]) -> bool:
    """The whole text is a call of one of the tools, as JSON or as Python, perhaps in a code block."""
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1].strip()
    if written := re.fullmatch(r"(?s)(?:\[|print\()?(?:default_api\.)?([\w-]+)\(\w+=.*\)\]?", text):
        return written[1] in tools
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        return False
    rest = text[end:].lstrip(" \n;,")
    return rest[:1] in ("", "{") and _names_a_tool(value, tools)


def _names_a_tool(value: object, tools: Collection[str]) -> bool:
    if isinstance(value, dict):
        value = value.get("tool_calls", value)
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict) and isinstance(value.get("function"), dict):
        value = value["function"]
    if not isinstance(value, dict) or not any(key in value for key in _ARGUMENT_KEYS):
        return False
    return any(str(value.get(key)) in tools for key in _NAME_KEYS)
