"""Recognises links to an agent's conversation, as opposed to links to the product."""

import re

# Each site, and the paths on it that a conversation's id follows.
_SITES = {
    "claude.ai/": r"code/(?:session|cse)_|chat/|share/",
    "chatgpt.com/": r"codex/(?:cloud/)?tasks/|share/(?:e/)?|(?:g/[\w-]+/)?c/|s/",
    "chat.openai.com/": r"share/|c/",
    "ampcode.com/": r"threads/T-",
    "cursor.com/": r"agents/bc[-_]|(?:agents|background-agent)\?\w*id=bc[-_]",
    "devin.ai/": r"sessions/",
    "github.com/": r"[\w.-]+/[\w.-]+/(?:sessions|pull/\d+/agent-sessions)/|copilot/(?:c|share|tasks)/",
    "jules.google.com/": r"task/|session/",
    "gemini.google.com/": r"share/|app/(?=[0-9a-f]{12})",
    "g.co/": r"gemini/share/",
    "opencode.ai/": r"s/|share/",
    "opncd.ai/": r"s/|share/",
    "warp.dev/": r"conversation/",
}
_TRAILERS = frozenset(
    ("claude-session", "claude-session-id", "codex-session", "amp-thread", "amp-thread-id", "agent-logs-url")
)


def find(message: str) -> list[str]:
    """Each trailer line and each link outside one."""
    found = []
    for line in message.splitlines():
        found += [line.strip()] if _is_trailer(line) else _links(line)
    return found


def _is_trailer(line: str) -> bool:
    """Its value is one address, id or variable. A sentence that starts with the trailer's name is prose."""
    name, _, value = line.partition(":")
    if name.strip().lower() not in _TRAILERS or len(value.split()) != 1 or value.endswith(("...", "…", "_<id>")):
        return False
    return "://" in value or "$" in value or any(char.isdigit() for char in value)


def _links(line: str) -> list[str]:
    lowered = line.lower()
    sites = [site for site in _SITES if site in lowered]
    if not sites:
        return []
    known = "|".join(f"{re.escape(site)}(?:{_SITES[site]})" for site in sites)
    return re.findall(rf"(?i)(?:https?://)?(?<![\w-])(?:app\.|www\.)?(?:{known})(?!x{{3}})[a-z0-9$][\w$-]*", line)
