"""`agent`: the flags. All else loads only when it runs."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from umpire.cli.options import Dollars, Format, OutputFormat, seconds
from umpire.cli.output import Json
from umpire.system.errors import UmpireError


def _flag(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def agent(
    session: Annotated[
        str | None, typer.Argument(metavar="ID", help="With --resume, the conversation.", show_default=False)
    ] = None,
    prompt: Annotated[
        str | None, typer.Option("-p", "--prompt", help="Do this and exit. With -, read it from stdin.")
    ] = None,
    output_format: OutputFormat = Format.TEXT,
    as_json: Json = False,
    progress: Annotated[bool, typer.Option("--progress", help="With -p, print each step on stderr.")] = False,
    model: Annotated[
        str | None, _flag("PROVIDER:NAME", "The provider is anthropic, openai, chat, openrouter or ollama.")
    ] = None,
    profile: Annotated[str | None, _flag("NAME", "A model and its endpoint, from your settings.")] = None,
    base_url: Annotated[str | None, _flag("URL", "The endpoint. It ends in /v1, except for anthropic.")] = None,
    api_key_env: Annotated[str | None, _flag("NAME", "The variable that holds the key.")] = None,
    reasoning: Annotated[str | None, _flag("EFFORT", "none, minimal, low, medium, high, xhigh or max.")] = None,
    max_turns: Annotated[int | None, typer.Option(metavar="N", help="The most replies for one prompt.")] = None,
    timeout: Annotated[float | None, seconds("The time for one prompt.")] = None,
    max_cost: Dollars = None,
    permission_mode: Annotated[str | None, _flag("MODE", "default, accept-edits, plan or bypass.")] = None,
    allow: Annotated[list[str] | None, _flag("RULE", "Run without asking, as in 'Bash(git *)'.")] = None,
    ask: Annotated[list[str] | None, _flag("RULE", "Always ask first. With -p, that denies.")] = None,
    deny: Annotated[list[str] | None, _flag("RULE", "Never run. --allow, --ask and --deny may be repeated.")] = None,
    sandbox: Annotated[str | None, _flag("WHEN", "Confine what Bash writes: auto, required or off.")] = None,
    images: Annotated[
        list[Path] | None, typer.Option("--image", metavar="FILE", help="Attach an image. May be repeated.")
    ] = None,
    transcript: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a redacted transcript here, in the ATIF format.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with this folder's last conversation, or ID.")
    ] = False,
) -> None:
    """Work on this folder with the built-in coding agent. With -p, the exit code says why it stopped."""
    from umpire.system.processes.interrupts import deferred, raising

    as_json = as_json or output_format is Format.JSON
    flags = {
        "model": model,
        "profile": profile,
        "base_url": base_url,
        "api_key_env": api_key_env,
        "reasoning": reasoning,
        "max_turns": max_turns,
        "timeout_s": timeout,
        "max_cost": max_cost,
        "permission_mode": permission_mode,
        "allow": allow,
        "ask": ask,
        "deny": deny,
        "sandbox": sandbox,
    }
    with raising(), ExitStack() as starting:
        starting.enter_context(deferred())  # until there is an envelope to answer a signal with
        from umpire.cli.runs import agent_start

        if session and not resume:
            raise UmpireError("Give a prompt with -p, in quotes, or a conversation's id with --resume.")
        if prompt is None and (progress or as_json):
            raise UmpireError("--progress, --json and --output-format are for one prompt. Add -p PROMPT.")
        start = agent_start.Start.of(
            flags, (session or "") if resume else None, images or [], transcript, starting.close
        )
        raise typer.Exit(start.converse() if prompt is None else start.once(prompt, as_json, progress))
