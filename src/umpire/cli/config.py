"""`config` and `trust`."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.options import completing
from umpire.cli.output import Json, say, show_json, shown, tell, warn
from umpire.settings.loading import load_settings
from umpire.settings.schema import full_name, option, options
from umpire.system.project import find_project
from umpire.system.redact import REDACTED, redact
from umpire.system.secret_names import is_secret_variable, names_a_secret

app = typer.Typer(no_args_is_help=True, help="Show or change settings.")
_KEYS = completing({*options(), *(name.removeprefix("guard.") for name in options())})


@app.command("get")
def get_setting(
    key: Annotated[
        str | None, typer.Argument(help="A setting, such as mode. All of them if left out.", autocompletion=_KEYS)
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the settings in force."""
    settings = here.settings(find_project("."))
    names = [full_name(key)] if key else list(options())
    waiting = [name for name in names if name in settings.waiting]
    if as_json:
        show_json({"settings": {name: _redacted(settings[name]) for name in names}, "untrusted": waiting})
    elif key:
        value = settings[names[0]]
        say(redact(value) if isinstance(value, str) else _literal(value))
    else:
        for name in names:
            source = f"  # {shown(settings.sources[name])}" if name in settings.sources else ""
            say(f"{name} = {_literal(settings[name])}", (source, "dim"))
    for name in waiting:
        tell(f"umpire.toml sets {name} = {_literal(settings.waiting[name])}, which waits for `umpire trust`.")


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_setting(
    key: Annotated[str, typer.Argument(help="A setting, such as mode.", autocompletion=_KEYS)],
    value: Annotated[
        str, typer.Argument(help="A word, a number, true or false, or a TOML list. It replaces the old value.")
    ],
    user: Annotated[bool, typer.Option("--user", help="Write your own config.toml, not the project's.")] = False,
) -> None:
    """Change a setting in the project's umpire.toml, and trust that value."""
    from umpire.settings.editor import parse_value, write_setting

    name = full_name(key)
    project = None if user or option(name).personal else here.project()
    parsed = parse_value(name, value)
    path = write_setting(project, name, parsed)
    say(f"{name} = {_literal(parsed)}", (f"  # {shown(path)}", "dim"))
    for problem in load_settings(find_project(".")).problems:
        warn(problem)


def trust(
    revoke: Annotated[bool, typer.Option("--revoke", help="Take back all trust in this project.")] = False,
) -> None:
    """Approve the project's settings that loosen the guard or name a command."""
    from umpire.settings import llm_mux
    from umpire.settings import trust as records
    from umpire.system.files import remove

    project = here.project()
    if revoke:
        remove(records.trust_file(project))
        say("This project is no longer trusted.")
        return
    own, brought = here.settings(project).waiting, llm_mux.load(project).waiting
    if not own and not brought:
        say("Nothing in this project waits for trust.")
        return
    records.trust(project, own | llm_mux.as_trusted(brought))
    for path, waiting in ((project.settings_file, own), (llm_mux.project_file(project), brought)):
        if waiting:
            say(f"Trusted in {shown(path)}, until the value changes:")
        for name, value in waiting.items():
            say(f"  {name} = {_literal(value)}")


def _literal(value: object) -> str:
    return json.dumps(_redacted(value), ensure_ascii=False)


def _redacted(value: object, key: str = "") -> object:
    if isinstance(value, dict):
        return {name: _redacted(inner, name) for name, inner in value.items()}
    if isinstance(value, list) and key == "env":  # pairs of a name and its value
        return [[name, REDACTED if is_secret_variable(name, text) else redact(text)] for name, text in value]
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if isinstance(value, str):
        return REDACTED if names_a_secret(key) else redact(value)
    return value
