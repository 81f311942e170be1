"""Programs whose job is to run another one: `env`, `timeout`, `uv run`, `npx`, `python -m`."""

from __future__ import annotations

# The words that make a wrapper, and those of its options that take a value.
_WRAPPERS = {
    "env": "-u --unset -C --chdir",
    "sudo": "-u -g -p --user --group",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "nohup": "",
    "exec": "",
    "command": "",
    "stdbuf": "-i -o -e",
    "xvfb-run": "-n -s -e -f",
    "cross-env": "",
    "dotenv": "-e -f",
    "npx": "-p --package",
    "bunx": "-p --package",
    "pnpx": "",
    "uvx": "--from --with -p --python",
    "c8": "-r --reporter",
    "nyc": "-r --reporter",
    "npm exec": "-p --package",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
    "bun x": "",
    "uv run": "--with --with-requirements --with-editable -p --python --extra --group --only-group --package "
    "--project --directory --env-file",
    "poetry run": "",
    "pipenv run": "",
    "pipx run": "--spec",
    "pdm run": "",
    "rye run": "",
    "pixi run": "-e --environment",
    "conda run": "-n --name -p --prefix",
    "mamba run": "-n --name -p --prefix",
    "micromamba run": "-n --name -p --prefix",
    "coverage run": "--source --rcfile --include --omit --data-file",
    "bundle exec": "",
    "composer exec": "",
}
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")


def program_name(word: str) -> str:
    """`.venv/bin/python3.12` is `python`, and `tools\\npm.cmd` is `npm`."""
    name = word.replace("\\", "/").rpartition("/")[2]
    for suffix in (".exe", ".cmd", ".bat"):
        name = name.removesuffix(suffix)
    stem = name.rstrip("0123456789.")
    return "python" if stem in ("python", "pypy", "py") else "pip" if stem == "pip" else name


def unwrap(argv: list[str]) -> tuple[list[str], dict[str, str], list[str]]:
    """The innermost command, the variables that its wrappers set, and the folders that they enter."""
    env: dict[str, str] = {}
    folders: list[str] = []
    while argv:
        name = program_name(argv[0])
        if name == "python":
            if not (module := _python_module(argv)):
                break
            argv = module
            continue
        if name == "uv" and argv[1:3] == ["tool", "run"]:
            name, argv = "uvx", ["uvx", *argv[3:]]
        key = name if name in _WRAPPERS else " ".join([name, *argv[1:2]])
        if key not in _WRAPPERS or (name == "command" and argv[1:2] in (["-v"], ["-V"])):
            break
        rest = argv[len(key.split()) :]
        while rest and (rest[0].startswith("-") or ("=" in rest[0] and rest[0].partition("=")[0].isidentifier())):
            word = rest.pop(0)
            if not word.startswith("-"):
                variable, _, value = word.partition("=")
                env[variable] = value
            elif word in _WRAPPERS[key].split() and rest:
                value = rest.pop(0)
                folders += [value] if word in ("-C", "--chdir", "--directory") else []
        if name.endswith("timeout"):
            rest = rest[1:]
        if not rest:
            break
        argv = rest
    return argv, env, folders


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
    if argv and program_name(argv[0]) in _SHELLS:
        for option, following in zip(argv[1:], argv[2:], strict=False):
            if option.startswith("-") and not option.startswith("--") and "c" in option:
                return following
    return None
