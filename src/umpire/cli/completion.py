"""Repairs the completion script that Typer installs for zsh."""

from pathlib import Path

_CALL = '_umpire_completion "$@"'


def answer_the_first_tab() -> None:
    """Zsh loads the script at the first Tab. Typer's only defines its function then, so that Tab would do nothing."""
    script = Path.home() / ".zfunc" / "_umpire"
    if script.is_file() and _CALL not in script.read_text():
        with script.open("a") as file:
            file.write(f"\n{_CALL}\n")
