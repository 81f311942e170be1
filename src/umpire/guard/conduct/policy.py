"""What the commit policy forbids in a message, a name or a command."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from umpire.guard.conduct import conversation_links
from umpire.settings.loading import Settings
from umpire.shell import Command
from umpire.shell.options import Options
from umpire.system.redact import redact
from umpire.system.text import flatten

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


@dataclass(frozen=True)
class Policy:
    """A boolean says whether the thing is allowed. A list holds regular expressions for what is not."""

    conversation_links: bool = False
    co_authors: bool = True
    publishing: bool = True
    messages: Sequence[str] = ()
    files: Sequence[str] = ()
    branches: Sequence[str] = ()
    content: Sequence[str] = ()

    @classmethod
    def from_settings(cls, settings: Settings) -> "Policy":
        return cls(
            conversation_links=settings["policy.conversation_links"] == "allow",
            co_authors=settings["policy.co_authors"] == "allow",
            publishing=settings["policy.publishing"] == "allow",
            messages=settings["policy.messages"],
            files=settings["policy.files"],
            branches=settings["policy.branches"],
            content=settings["policy.content"],
        )


def violations(message: str, policy: Policy) -> list[str]:
    """What the message holds that the policy forbids, each as a phrase that is safe to show."""
    found = []
    if not policy.conversation_links:
        found += [f"the conversation link {quoted(link)}" for link in conversation_links.find(message)]
    if not policy.co_authors:
        lines = (line for line in message.splitlines() if line.lstrip().lower().startswith("co-authored-by:"))
        found += [f"the co-author line {quoted(line)}" for line in lines if "@" in line]
    return list(dict.fromkeys(found + forbidden(message, policy.messages, "messages")))


def forbidden(text: str, patterns: Sequence[str], setting: str, already: str = "") -> list[str]:
    """What the patterns find in the text, beyond what they find in its earlier version."""
    found = []
    for pattern in patterns:
        added = _occurrences(pattern, text) - _occurrences(pattern, already)
        found += [f"{quoted(match)} (policy.{setting} has {quoted(pattern)})" for match in added]
    return found


def publishing_command(command: Command) -> str | None:
    if command.program not in _PUBLISHING_COMMANDS:
        return None
    options = Options(command.argv[1:], _BEFORE_SUBCOMMAND)
    if options.has("--dry-run --help -h"):
        return None
    for name in _PUBLISHING_COMMANDS[command.program]:
        if options.operands[: name.count(" ") + 1] == name.split():
            return f"{command.program} {name}"
    return None


def quoted(text: str) -> str:
    return f"`{flatten(redact(text), 160)}`"


def _occurrences(pattern: str, text: str) -> Counter[str]:
    return Counter(match[0] for match in re.finditer(pattern, text, re.MULTILINE) if text)
