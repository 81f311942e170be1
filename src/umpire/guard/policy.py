"""The commit policy: what an agent may write into history, and whether it may publish."""

from __future__ import annotations

from umpire.core.text import flatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from umpire.core.shell import Command

# Claude Code's tools that put content on claude.ai.
PUBLISHING_TOOLS = frozenset(
    "Artifact ArtifactComments ArtifactData ClaudeDesign DesignSync Projects SendUserFile ShareOnboardingGuide".split()
)
_PUBLISHING_COMMANDS = {
    **dict.fromkeys("bun cargo deno flit hatch jsr npm pdm pnpm poetry uv vsce".split(), ("publish",)),
    **dict.fromkeys(("docker", "podman"), ("push", "image push")),
    **dict.fromkeys(("gem", "helm"), ("push",)),
    **dict.fromkeys(("hf", "huggingface-cli", "twine"), ("upload",)),
    **dict.fromkeys(("firebase", "fly", "flyctl", "netlify", "vercel"), ("deploy",)),
    **dict.fromkeys(("gradle", "gradlew"), ("publish",)),
    **dict.fromkeys(("mvn", "mvnw"), ("deploy", "clean deploy")),
    "dotnet": ("nuget push",),
    "gh": ("gist create", "gist new", "gist edit", "release create", "release upload", "repo create"),
    "wrangler": ("deploy", "pages deploy"),
    "yarn": ("publish", "npm publish"),
}
_BEFORE_SUBCOMMAND = "-C -F -R -w --cwd --dir --directory --filter --prefix --project --registry --repo --workspace"
_MAX_SHOWN = 5


class Policy:
    """A boolean says whether the thing is allowed. A list holds regular expressions for what is not."""

    def __init__(
        self,
        conversation_links: bool = False,
        co_authors: bool = True,
        publishing: bool = True,
        messages: Sequence[str] = (),
        files: Sequence[str] = (),
        branches: Sequence[str] = (),
        content: Sequence[str] = (),
    ) -> None:
        self.conversation_links, self.co_authors, self.publishing = conversation_links, co_authors, publishing
        self.messages, self.files, self.branches, self.content = messages, files, branches, content


def shell_objection(commands: list[Command], policy: Policy, read: Callable[[str], str | None]) -> str | None:
    """The denial for a shell call, if it earns one. `read` is as for `shell_writes.predict`."""
    for at, command in enumerate(commands):
        if not policy.publishing and (name := _publishing_command(command)):
            return _publishing_refusal(f"`{name}`")
        if command.program not in ("git", "gh"):
            continue
        from umpire.guard.history_text import branches, messages

        if found := violations("\n\n".join(messages(commands, at, read)), policy):
            return (
                "Umpire's commit policy refused this call, so none of it ran. "
                f"Run it again without {_listed(found)} in the message."
            )
        for branch in branches(command) if policy.branches else ():
            if found := _matches(branch, policy.branches, "branches"):
                return (
                    f"Umpire's commit policy refused the branch name {_quoted(branch)}. Choose one without {found[0]}."
                )
    return None


def write_objection(relative_path: str, before: str | None, after: str | None, policy: Policy) -> str | None:
    """The denial for a new file's name, or for text that a change adds. None stands for an absent file."""
    if after is None:
        return None
    if before is None and (found := _matches(relative_path, policy.files, "files")):
        return f"Umpire's commit policy refused the file name {_quoted(relative_path)}. Choose one without {found[0]}."
    if found := _matches(after, policy.content, "content", already=before or ""):
        return (
            f"Umpire's commit policy refused this change to {_quoted(relative_path)}. "
            f"Make it again without {_listed(found)}."
        )
    return None


def tool_objection(tool_name: str, policy: Policy) -> str | None:
    """The denial for a harness's own tool, if it publishes and publishing is off."""
    if policy.publishing or tool_name not in PUBLISHING_TOOLS:
        return None
    return _publishing_refusal(f"the {tool_name} tool")


def violations(message: str, policy: Policy) -> list[str]:
    """What a message may not hold, each as a phrase that is safe to show."""
    from umpire.guard import conversation_links

    found = []
    if not policy.conversation_links:
        found += [f"the conversation link {_quoted(link)}" for link in conversation_links.find(message)]
    if not policy.co_authors:
        lines = (line for line in message.splitlines() if line.lstrip().lower().startswith("co-authored-by:"))
        found += [f"the co-author line {_quoted(line)}" for line in lines if "@" in line]
    return list(dict.fromkeys(found + _matches(message, policy.messages, "messages")))


def _matches(text: str, patterns: Sequence[str], setting: str, already: str = "") -> list[str]:
    """What the patterns find in the text, beyond what they find in its earlier version."""
    if not patterns or not text:
        return []
    import re
    from collections import Counter

    found = []
    for pattern in patterns:
        new, old = ([match[0] for match in re.finditer(pattern, each, re.MULTILINE)] for each in (text, already))
        added = Counter(new) - Counter(old if already else ())
        found += [f"{_quoted(match)} (policy.{setting} has {_quoted(pattern)})" for match in added]
    return found


def _publishing_command(command: Command) -> str | None:
    if command.program not in _PUBLISHING_COMMANDS:
        return None
    from umpire.core.options import Options

    options = Options(command.argv[1:], _BEFORE_SUBCOMMAND)
    if options.has("--dry-run --help -h"):
        return None
    for name in _PUBLISHING_COMMANDS[command.program]:
        if options.operands[: name.count(" ") + 1] == name.split():
            return f"{command.program} {name}"
    return None


def _publishing_refusal(what: str) -> str:
    return (
        f'Umpire refused {what}: it publishes off this machine, and policy.publishing is "deny". '
        "Keep the result in a local file, and ask the human to publish it."
    )


def _listed(found: list[str]) -> str:
    rest = len(found) - _MAX_SHOWN
    return " and ".join(found[:_MAX_SHOWN]) + (f" and {rest} more like them" if rest > 0 else "")


def _quoted(text: str) -> str:
    from umpire.core.redact import redact

    return f"`{flatten(redact(text), 160)}`"
