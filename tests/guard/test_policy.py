import pytest

from tests.support.files import read_text, write_tree
from umpire.guard.conduct.history_text import commit_messages
from umpire.guard.events import Actor, ToolProposed
from umpire.guard.facts import Change, Facts
from umpire.guard.rules import commit_policy
from umpire.harnesses.claude_code.tools import PUBLISHING_TOOLS
from umpire.settings.loading import Settings
from umpire.shell import parse

LINK = "https://claude.ai/code/session_01AbCdEf"
TRAILER = f"Claude-Session: {LINK}"


def denial(event=None, *, policy, **facts):
    settings = Settings()
    for name, value in policy.items():
        settings.values[f"policy.{name}"] = {True: "allow", False: "deny"}[value] if type(value) is bool else value
    return next((finding.message for finding in commit_policy.rule(event, Facts(settings=settings, **facts))), None)


def tool_objection(tool, policy):
    return denial(
        ToolProposed(at=0, actor=Actor("test"), cwd="/", tool=tool, publishes=tool in PUBLISHING_TOOLS), policy=policy
    )


def write_objection(path, before, after, policy):
    return denial(policy=policy, changes={path: Change(before, after)})


@pytest.fixture
def objection(tmp_path):
    def of(script, **policy):
        commands = parse(script, str(tmp_path))
        return denial(policy=policy, commands=commands, commit_messages=commit_messages(commands, read_text))

    write_tree(tmp_path, {"linked": f"Fix\n\n{TRAILER}\n", "sub/body": LINK, "clean": "Fix\n"})
    return of


@pytest.mark.parametrize(
    "script",
    [
        f"git commit -am Fix -m '{TRAILER}'",
        f"git add . && git -c a=b commit '--message=Fix {LINK}'",
        f"git commit -m'{LINK}'",
        f"git commit -m Fix --trailer Claude-Session={LINK}",
        f"git commit -m \"$(cat <<'EOF'\nFix it's (1)\n\n{TRAILER}\nEOF\n)\"",
        f'git commit -m "$(cat <<EOF\nFix $ISSUE on $(date)\n\n{TRAILER}\nEOF\n)"',
        f'M="{LINK}"; git commit -m "Fix $M"',
        f"git commit -F - <<EOF\n{TRAILER}\nEOF",
        f"printf 'Fix %d\\n\\n%s\\n' 1 '{TRAILER}' | git commit -F-",
        f"git commit -F <(echo {LINK})",
        "git commit -F linked",
        "git commit --file - < linked",
        "git -C sub commit -F body",
        'git commit -m "Fix: $(cat linked)"',
        'M=$(< linked); git commit -m "$M"',
        "cat linked | git commit -F -",
        f"pytest && cat > new <<EOF\n$X {LINK}\nEOF\ngit add . && git commit -F new",
        f"echo {LINK} | tee new; echo more >> new; git commit -F new",
        "sed -i s/Fix/Mend/ linked && git commit -F linked",
        f"git tag -a v1 -m {LINK}",
        f"git notes add -m {LINK}",
        f"git merge -m {LINK} topic",
        f"gh pr create --title {LINK} --body Fix",
        f"gh -R o/r pr merge 1 -m -b {LINK}",
        f"gh pr review -c -b {LINK}",
        f"gh issue close 1 -c {LINK}",
        "gh issue comment 1 --body-file sub/body",
        f"gh release edit v1 --notes={LINK}",
    ],
)
def test_a_conversation_link_is_denied(script, objection):
    assert LINK in objection(script)
    assert objection(script, conversation_links=True) is None


@pytest.mark.parametrize(
    "script",
    [
        "git commit -m Fix -m 'Co-authored-by: A <a@example.com>'",
        f"git log --grep '{TRAILER}'; gh pr list --search {LINK}; echo 'git commit -m {LINK}'",
        f"echo {LINK} > notes; git commit -m Fix notes linked",
        f"git commit --amend -m \"$(git log -1 --format=%B | grep -v '{TRAILER}')\"",
        'git commit -m "$(cat linked | grep -v Claude)"',
        "grep -v Claude linked | git commit -F -",
        "sed -i /Claude-Session/d linked && git commit -F linked",
        "python tidy.py linked && git commit -F linked",
        "echo Fix > linked && git commit -F linked",
        f"git commit -F clean && echo {LINK} > clean",
        "git commit -F absent; git commit -F sub; git commit -F $F; git commit -m; git; gh",
        "npm publish",
    ],
)
def test_allowed(script, objection):
    assert objection(script) is None


def test_the_denial_says_what_to_remove(objection):
    script = f"git commit -m 'WIP' -m '{TRAILER}' -m 'Co-Authored-By: A <a@example.com>'"
    assert objection(script, co_authors=False, messages=["^WIP"]) == (
        "Umpire's commit policy blocked this call, so none of it ran. Run it again without "
        f"the conversation link `{TRAILER}` and the co-author line `Co-Authored-By: A <a@example.com>` "
        "and `WIP` (policy.messages has `^WIP`) in the message."
    )


def test_the_denial_is_redacted_and_flat(objection):
    denial = objection(f"git commit -m 'key \x1b[31m ghp_{'a' * 30}\nend'", messages=["(?s)key.*"])
    assert "`key [redacted] end`" in denial


@pytest.mark.parametrize(
    ("script", "denied"),
    [
        *((f"git {words}", True) for words in ("checkout -qb bot/x", "switch -c bot/x main", "branch bot/x")),
        *((f"git {words}", True) for words in ("branch -m a bot/x", "worktree add -b bot/x ../w", "push -u o bot/x")),
        ("git push origin +HEAD:refs/heads/bot/x", True),
        *((f"git {words}", False) for words in ("checkout bot/x", "branch -D bot/x", "branch -m bot/x a")),
        *(
            (f"git {words}", False)
            for words in ("branch a bot/x", "push o :bot/x", "push o bot/x:a", "push o -d bot/x")
        ),
    ],
)
def test_branch_names(script, denied, objection):
    assert bool(objection(script, branches=["^bot/"])) == denied


def test_publishing(objection):
    for script in "gh gist create f", "pnpm --filter a publish", "python -m twine upload dist/*", "docker push a":
        assert "ask the human" in objection(script, publishing=False)
    for script in "git push", "gh pr create -f", "npm publish --dry-run", "npm install publish", "gh gist list":
        assert objection(script, publishing=False) is None
    assert tool_objection("Artifact", {"publishing": False})
    assert tool_objection("Artifact", {}) is None
    assert tool_objection("Read", {"publishing": False}) is None


def test_only_new_files_and_added_text_count():
    policy = {"files": [r"_SUMMARY\.md$"], "content": [r"^# HACK"]}
    assert "`_SUMMARY.md`" in write_objection("docs/FIX_SUMMARY.md", None, "", policy)
    assert write_objection("docs/FIX_SUMMARY.md", "a", "b", policy) is None
    assert write_objection("a.py", "# HACK\n", "x = 1\n# HACK\n", policy) is None
    assert write_objection("a.py", "# HACK\n", None, policy) is None
    assert "`# HACK`" in write_objection("a.py", "# HACK\n", "# HACK\n# HACK\n", policy)
