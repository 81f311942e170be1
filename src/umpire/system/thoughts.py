"""A model's reasoning, where a server has left it at the start of the reply's text."""

import re

_THOUGHT = re.compile(r"(?s)\A\s*<(think|thinking|thought|seed:think)>.*?(?:</\1>\s*|\Z)")
_LONE_END = re.compile(r"(?m)^</think>\r?$\s*")
_QUOTING = re.compile(r"(?m)^ *(?:```|~~~)|^[<-]{5,9} SEARCH|^[>+]{5,9} REPLACE")


def without_thought(text: str) -> str:
    """Many chat templates write the opening tag into the prompt, so that the reply has only the closing one."""
    if thought := _THOUGHT.match(text):
        return text[thought.end() :]
    end = _LONE_END.search(text)
    if not end:
        return text
    before = text[: end.start()]
    is_quoted = "<think>" in before or len(_QUOTING.findall(before)) % 2 == 1
    return text if is_quoted else text[end.end() :]
