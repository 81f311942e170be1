"""Commands that run inside a container: `docker compose exec web pytest`.

`umpire.shell` leaves these wrapped, because what they write is not known to be the project's files.
"""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from umpire import shell

_ENGINES = ("docker", "podman", "nerdctl", "docker-compose", "podman-compose")
_PROGRAMS = frozenset((*_ENGINES, "kubectl", "sail", "ddev", "lando", "devcontainer"))
_VALUED = frozenset(
    "-f --file -p --publish --project-name --profile --project-directory --env-file -e --env -u --user -w --workdir "
    "-v --volume --mount --name --network --net --platform --entrypoint --index -l --label -m --memory --cpus --gpus "
    "--add-host --shm-size --pull --cap-add --device --security-opt --tmpfs --ulimit --ipc --context -H -n "
    "--namespace -c --container -s --service --workspace-folder".split()
)


@dataclass(frozen=True)
class Launch:
    container: str  # its name, service or image
    argv: list[str]
    folder: str = ""  # inside the container
    detached: bool = False


class Contained(shell.Command):
    """A command in a container. Unless it names a folder, the project is taken to be mounted where it starts."""

    container = ""


def inside(command: shell.Command) -> list[shell.Command]:
    """The commands that it runs in a container, joined to their neighbours as it is. Empty if it runs none."""
    launch = _read_launch(command.program, command.argv[1:]) if command.program in _PROGRAMS else None
    if launch is None or not launch.argv:
        return []
    cwd = shell.Unknown(launch.folder) if launch.folder else command.cwd
    found: list[shell.Command] = []
    for parsed in shell.parse(shlex.join(launch.argv), cwd):
        inner = Contained([], {}, [], "")
        vars(inner).update(vars(parsed))
        inner.container = launch.container
        inner.redirects = parsed.redirects + command.redirects
        inner.conditional |= command.conditional
        inner.captured |= command.captured
        found.append(inner)
    if found:
        found[0].before = command.before
        found[-1].after = "&" if launch.detached else command.after
    return found


def _read_launch(program: str, words: list[str]) -> Launch | None:
    _, words = _take_options(words)
    if program in _ENGINES and words[:1] in (["compose"], ["container"]):
        _, words = _take_options(words[1:])
    if program in ("sail", "ddev", "lando") and words[:1] != ["exec"]:
        return Launch(program, ["artisan", *words] if program == "sail" and words[:1] == ["test"] else words)
    if words[:1] != ["exec"] and not (program in _ENGINES and words[:1] == ["run"]):
        return None
    options, words = _take_options(words[1:])
    if program in ("ddev", "devcontainer"):
        return Launch(program, words)
    if not words:
        return None
    argv = _take_options(words[1:])[1] if program == "kubectl" else words[1:]
    if entrypoint := options.get("--entrypoint"):
        argv = [entrypoint, *argv]
    folder = options.get("-w") or options.get("--workdir", "")
    return Launch(words[0], argv, folder, detached=not {"-d", "--detach", "-itd", "-dit"}.isdisjoint(options))


def _take_options(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """The leading options, and the words after them."""
    options: dict[str, str] = {}
    at = 0
    while at < len(words) and words[at].startswith("-"):
        name, _, value = words[at].partition("=")
        if words[at] in _VALUED:
            at += 1
            value = "".join(words[at : at + 1])
        options[name] = value
        at += 1
    return options, words[at:]
