import pytest

from umpire.guard.conduct.conversation_links import find

ID = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"


@pytest.mark.parametrize(
    "link",
    [
        "https://claude.ai/code/session_01AbCdEf",
        f"claude.ai/chat/{ID}",
        f"https://claude.ai/share/{ID}",
        "https://chatgpt.com/codex/tasks/task_e_0a1b",
        "https://chatgpt.com/codex/cloud/tasks/task_e_0a1b",
        f"https://chatgpt.com/c/{ID}",
        f"https://ampcode.com/threads/T-{ID}",
        f"https://cursor.com/agents?id=bc-{ID}",
        f"https://www.cursor.com/background-agent?bcId=bc-{ID}",
        "https://app.devin.ai/sessions/0a1b2c3d",
        f"https://github.com/owner/repo/sessions/{ID}",
        "https://jules.google.com/task/123456",
        "https://g.co/gemini/share/0a1b2c3d",
        "https://opncd.ai/share/AbCd1234",
        f"https://app.warp.dev/conversation/{ID}",
    ],
)
def test_links(link):
    assert find(f"Fix the total\n\nSee [the run]({link}).") == [link]


@pytest.mark.parametrize("line", ["Claude-Session: https://example.com/a", "amp-thread-id:T-1", "Claude-Session: $URL"])
def test_trailers(line):
    assert find(f"Fix the total\n\n{line}\r\n") == [line]


@pytest.mark.parametrize(
    "text",
    [
        "Generated with [Claude Code](https://claude.com/claude-code) or https://claude.ai/code",
        "Deny the Claude-Session: trailer",
        "Claude-Session: trailers are now denied",
        "Claude-Session: <url>",
        "Claude-Session: https://claude.ai/code/session_...",
        "Match claude.ai/code/session_ and claude.ai/chat/<id> and claude.ai/share/xxxx",
        "https://github.com/owner/repo/tree/main/sessions/store.py",
        "https://chatgpt.com/codex https://cursor.com/agents https://notclaude.ai/chat/1",
    ],
)
def test_not_links(text):
    assert find(text) == []
