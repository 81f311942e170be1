"""Programs whose job is to run another one: `env`, `timeout`, `uv run`, `npx`, `python -m`."""

from __future__ import annotations

from dataclasses import dataclass


class Package(str):
    """A workspace's name, given where a folder could be. Only the package manager knows which folder it is."""


@dataclass(frozen=True)
class Wrapper:
    valued: tuple[str, ...] = ()  # its options that take a value
    operands: int = 0  # words between its options and the command, as in `timeout 60`
    starts_after: tuple[str, ...] = ()  # the command follows the first of these words, whatever stands before


def _taking(options: str, operands: int = 0) -> Wrapper:
    return Wrapper(tuple(options.split()), operands)


_PLAIN = Wrapper()
_AFTER_DASHES = Wrapper(starts_after=("--",))
_NIX = Wrapper(starts_after=("-c", "--command"))
_MISE = Wrapper(("-C", "--cd", "-E", "--env"), starts_after=("--",))
_CONDA = _taking("-n --name -p --prefix --cwd")
_PNPM = _taking("-F --filter -C --dir")
_UV = _taking(
    "--with --with-requirements --with-editable -p --python --extra --group --only-group --package --project "
    "--directory --env-file --cache-dir --config-file --index --no-group"
)
_WRAPPERS = {
    "env": _taking("-u --unset -C --chdir"),
    "sudo": _taking("-u -g -p --user --group"),
    "time": _taking("-f -o"),
    "timeout": _taking("-s -k --signal --kill-after", operands=1),
    "gtimeout": _taking("-s -k --signal --kill-after", operands=1),
    "nice": _taking("-n"),
    "stdbuf": _taking("-i -o -e"),
    "xvfb-run": _taking("-n -s -e -f"),
    "dotenv": _taking("-e -f -c -v"),
    "env-cmd": _taking("-e -f"),
    "npx": _taking("-p --package -w --workspace"),
    "bunx": _taking("-p --package"),
    "uvx": _taking("--from --with -p --python"),
    "c8": _taking("-r --reporter"),
    "nyc": _taking("-r --reporter"),
    **dict.fromkeys(("nohup", "exec", "command", "cross-env", "pnpx", "corepack", "xcrun", "unbuffer", "rtk"), _PLAIN),
}
# Programs that wrap only with a subcommand. Their options may stand before it or after it.
_WRAPPING_SUBCOMMANDS = {
    "npm": {"exec": _taking("-p --package -w --workspace --prefix")},
    "pnpm": {"exec": _PNPM, "dlx": _PNPM},
    "yarn": {"exec": _taking("--cwd"), "dlx": _PLAIN},
    "bun": {"x": _PLAIN},
    "uv": {"run": _UV},
    "poetry": {"run": _taking("-C --directory -P --project")},
    "pipenv": {"run": _PLAIN},
    "pipx": {"run": _taking("--spec")},
    "pdm": {"run": _taking("-p --project")},
    "rye": {"run": _PLAIN},
    "pixi": {"run": _taking("-e --environment --manifest-path")},
    "conda": {"run": _CONDA},
    "mamba": {"run": _CONDA},
    "micromamba": {"run": _CONDA},
    "coverage": {"run": _taking("--source --rcfile --include --omit --data-file")},
    "bundle": {"exec": _PLAIN},
    "composer": {"exec": _PLAIN},
    "mise": {"exec": _MISE, "x": _MISE},
    "nix": {"develop": _NIX, "shell": _NIX},
    "direnv": {"exec": Wrapper(operands=1)},
    "devbox": {"run": _taking("-c --config")},
    "volta": {"run": _taking("--node --npm --yarn --pnpm")},
    "fnm": {"exec": _taking("--using")},
    "rustup": {"run": Wrapper(operands=1)},
    **{name: {"exec": _PLAIN} for name in ("asdf", "rbenv", "pyenv", "opam")},
    **{name: {"run": _AFTER_DASHES} for name in ("doppler", "op", "infisical", "dotenvx")},
    "aws-vault": {"exec": _AFTER_DASHES},
    "flox": {"activate": _AFTER_DASHES},
}
_FOLDER_OPTIONS = ("-C", "--chdir", "--directory", "--cd", "--dir", "--cwd")
_WORKSPACE_OPTIONS = ("-F", "--filter", "-w", "--workspace")
_RTK_MODES = ("test", "err", "proxy", "summary")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")


def program_name(word: str) -> str:
    """`.venv/bin/python3.12` is `python`, and `tools\\npm.cmd` is `npm`."""
    name = word.replace("\\", "/").rpartition("/")[2]
    for suffix in (".exe", ".cmd", ".bat"):
        name = name.removesuffix(suffix)
    stem = name.rstrip("0123456789.")
    if stem in ("python", "pypy", "py"):
        return "python"
    return "pip" if stem == "pip" else name


def unwrap(argv: list[str]) -> tuple[list[str], dict[str, str], list[str]]:
    """The innermost command, the variables that its wrappers set, and the folders that they enter."""
    env: dict[str, str] = {}
    folders: list[str] = []
    while argv:
        name = program_name(argv[0])
        if name == "python":
            module = _python_module(argv)
            if not module:
                break
            argv = module
            continue
        if name not in _WRAPPERS and name not in _WRAPPING_SUBCOMMANDS:
            break
        layer = _peel(name, argv[1:])
        if layer is None or not layer.command:
            break
        argv = layer.command
        env |= layer.env
        folders += layer.folders
    return argv, env, folders


@dataclass
class _Layer:
    command: list[str]
    env: dict[str, str]
    folders: list[str]


def _peel(name: str, words: list[str]) -> _Layer | None:
    """What one wrapper runs, and how. None if the program wraps nothing when it is called like this."""
    if name == "uv" and words[:2] == ["tool", "run"]:
        name, words = "uvx", words[2:]
    if name == "command" and words[:1] in (["-v"], ["-V"]):
        return None
    if name == "yarn" and words[:1] == ["workspace"] and words[2:3] == ["exec"]:
        return _Layer(words[3:], {}, [Package(words[1])])
    layer = _Layer(words, {}, [])
    wrapper = _WRAPPERS.get(name) or _take_subcommand(name, layer)
    if wrapper is None:
        return None
    _take_options(name, wrapper, layer)
    layer.command = layer.command[wrapper.operands :]
    if wrapper.starts_after:
        start = next((at for at, word in enumerate(words) if word in wrapper.starts_after), len(words))
        layer.command = words[start + 1 :]
    if name == "rtk":
        layer.command = _behind_rtk(layer.command)
    elif name in ("npx", "bunx", "pnpx", "uvx", "pnpm") and layer.command and "@" in layer.command[0][1:]:
        layer.command = [layer.command[0].rpartition("@")[0], *layer.command[1:]]  # `tsc@5`
    return layer


def _take_subcommand(name: str, layer: _Layer) -> Wrapper | None:
    for subcommand, wrapper in _WRAPPING_SUBCOMMANDS[name].items():
        if subcommand in layer.command:
            _take_options(name, wrapper, layer)
            if layer.command[:1] == [subcommand]:
                layer.command = layer.command[1:]
                return wrapper
    return None


def _take_options(name: str, wrapper: Wrapper, layer: _Layer) -> None:
    """Moves the leading options and assignments out of the layer's command."""
    words = list(layer.command)
    while words:
        option, equals, value = words[0].partition("=")
        if equals and option.isidentifier():
            layer.env[option] = value
        elif not option.startswith("-"):
            break
        elif option in wrapper.valued:
            if not equals and len(words) > 1:
                value = words.pop(1)
            if option in _FOLDER_OPTIONS or (option == "--prefix" and name == "npm"):
                layer.folders.append(value)
            elif option in _WORKSPACE_OPTIONS:
                is_path = "/" in value and not {"@", "*"}.intersection(value)
                layer.folders.append(value if is_path else Package(value))
        words.pop(0)
    layer.command = words


def _behind_rtk(words: list[str]) -> list[str]:
    """rtk filters the output of the command that follows it. `rtk lint` alone stands for ESLint."""
    if words[:1] == ["lint"]:
        names_a_program = len(words) > 1 and words[1].isalpha() and words[1] not in ("src", "lib", "app")
        return words[1:] if names_a_program else ["eslint", *words[1:]]
    return words[1:] if words and words[0] in _RTK_MODES else words


def _python_module(argv: list[str]) -> list[str]:
    """`python -X dev -m pytest -q` is `pytest -q`."""
    at = 1
    while at < len(argv) and argv[at].startswith("-") and argv[at] not in ("-", "-c"):
        if argv[at].startswith("-m") and len(argv[at]) > 2:
            return [argv[at][2:], *argv[at + 1 :]]
        if argv[at].endswith("m") and argv[at][1] not in "-WX":
            return argv[at + 1 :]
        at += 2 if argv[at] in ("-W", "-X") else 1
    return []


def inline_script(argv: list[str]) -> str | None:
    """The script of `bash -c SCRIPT` or `eval SCRIPT`."""
    if argv[:1] == ["eval"]:
        return " ".join(argv[1:])
    if not argv or program_name(argv[0]) not in _SHELLS:
        return None
    is_inline = False
    words = iter(argv[1:])
    for word in words:
        if word in ("--", "-"):
            return next(words, None) if is_inline else None
        if not word.startswith(("-", "+")):  # the first operand; any `-c` after it is a script's own
            return word if is_inline else None
        letters = "" if word.startswith("--") else word
        is_inline |= "c" in letters
        for _ in range(letters.lower().count("o") + (word in ("--rcfile", "--init-file"))):
            next(words, None)  # the option's value, as in `-euo pipefail`
    return None
