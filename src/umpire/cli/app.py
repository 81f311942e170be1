"""The command tree, and the one place where an error becomes a message and an exit code."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from umpire import __version__
from umpire.cli.completion import answer_the_first_tab
from umpire.cli.help_pages import make_plain
from umpire.cli.menu import COMMANDS, TAGLINE
from umpire.cli.output import Json, complain, tell
from umpire.system.errors import UmpireError

USAGE_ERROR = 2


def build(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """Only the commands that are named get imported."""
    helping = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    app = typer.Typer(pretty_exceptions_enable=False, rich_markup_mode=None, context_settings=helping)
    app.callback(invoke_without_command=True, help=TAGLINE)(_umpire)
    for name in names:
        module, _, attribute = COMMANDS[name].rpartition(".")
        command = getattr(import_module(f"{__package__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:  # what follows the program's name in `check` is that program's own
            app.command(name, context_settings={"allow_interspersed_args": name not in ("check", "baseline")})(command)
    make_plain(app)
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    words = _help_for(sys.argv[2:]) if sys.argv[1:2] == ["help"] else sys.argv[1:]
    app = build(COMMANDS.keys() & words[:1] or COMMANDS)
    try:
        sys.exit(app(words, prog_name="umpire", standalone_mode=False) or 0)
    except typer.Abort:
        tell("Cancelled.")
        sys.exit(1)
    except (typer.TyperException, UmpireError, OSError) as error:
        _report(app, words, error)
        sys.exit(USAGE_ERROR)
    finally:
        if words[:1] == ["--install-completion"]:
            answer_the_first_tab()


def _help_for(words: list[str]) -> list[str]:
    """Only the command's name is kept, so that `umpire help check make` cannot run anything."""
    is_group = bool(words) and COMMANDS.get(words[0], "").endswith(".app")
    return [*words[: 2 if is_group else 1], "--help"]


def _report(app: typer.Typer, words: list[str], error: Exception) -> None:
    from umpire.cli.usage import print_envelope_if_asked

    context = getattr(error, "ctx", None)
    if context and isinstance(error, typer.TyperException) and error.format_message() == context.get_help():
        tell(context.get_help())  # a group that was given no command
        return
    message = _message_of(error)
    complain(message)
    print_envelope_if_asked(app, words, message)


def _message_of(error: Exception) -> str:
    """The parser's errors and the system's read like our own."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if not isinstance(error, typer.TyperException):
        return str(error)
    message = error.format_message()
    if context := getattr(error, "ctx", None):
        return f"{message}{'' if message.endswith(('.', '?')) else '.'} See `{context.command_path} --help`."
    return message


def _umpire(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    as_json: Json = False,
) -> None:
    if version:
        print(f"umpire {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from umpire.cli.edit.overview import status

        status(as_json)
    elif as_json:
        raise UmpireError(f"--json goes after the command: umpire {context.invoked_subcommand} ... --json")
