"""Task runners, such as `make test` and `npm run lint`: only their output tells which tools they ran."""

from __future__ import annotations

from dataclasses import dataclass, field

from umpire.checks.words import name_parts, split_options

_PACKAGE_OPTIONS = "-w --workspace -F --filter --prefix -C --dir --cwd --loglevel --reporter"
# Each runner, and those of its options that take a value.
RUNNERS = {
    "npm": _PACKAGE_OPTIONS,
    "pnpm": _PACKAGE_OPTIONS.removeprefix("-w "),
    "yarn": _PACKAGE_OPTIONS,
    "bun": _PACKAGE_OPTIONS,
    "composer": "-d --working-dir",
    "deno": "--cwd",
    "turbo": "-F --filter --concurrency --output-logs --log-order --cwd",
    "lerna": "--scope",
    "nx": "-p --projects -t --target --targets --base --head -c --configuration",
    "make": "-C --directory -f --file -I -l -o -W",
    "gmake": "-C --directory -f --file -I -l -o -W",
    "ninja": "-C -f -k -t",
    "cmake": "--build --config",
    "meson": "-C",
    "bazel": "",
    "just": "-f --justfile -d --working-directory",
    "task": "-d --dir -t --taskfile",
    "mise": "-C --cd -E --env -j --jobs",
    "moon": "",
    "mage": "-d",
    "rake": "-f -C",
    "tox": "-e -c -f -m",
    "nox": "-s --session --sessions -e -p --python -f -t -k",
    "hatch": "-e --env",
    "poe": "",
    "invoke": "",
}
_FORWARDING = ("npm", "pnpm", "yarn", "bun", "composer", "deno", "hatch", "poe")
_FOLDER_OPTIONS = "-C --directory --prefix --dir --cwd -d --working-dir --working-directory --cd".split()
_SELECTING_OPTIONS = "-w --workspace -F --filter --scope --projects -f --file --justfile -m -t -k".split()
_DEFAULT_TASK = {"make": "all", "gmake": "all", "ninja": "all", "cmake": "all", "rake": "test"}
_KINDS = {
    "test": "test tests pest t spec specs unit unittest e2e integration pytest jest vitest mocha rspec phpunit "
    "coverage cov",
    "types": "typecheck typechecks types type typing tsc mypy pyright",
    "lint": "lint linter eslint ruff flake8 clippy vet rubocop phpstan biome oxlint",
    "build": "build compile all",
}
_KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_GENERAL = ("check", "checks", "verify", "validate", "ci", "qa")
_NOT_CHECKS = frozenset(
    "watch dev serve server start ui open clean install uninstall setup deploy publish release generate gen codegen "
    "migrate seed db docker image docs doc update init up down prepare".split()
)


@dataclass
class Task:
    """A command that runs checks without naming the tools."""

    name: str  # the same for every spelling: `npm t` and `pnpm run test` are both "npm test"
    kind: str
    whole: bool  # it is taken to run the whole suite
    runner: str = ""
    folder: str = ""
    arguments: list[str] = field(default_factory=list)  # handed on to the tool
    goes_on: bool = False  # it continues after a workspace fails, and its last lines do not mention the failure

    def may_be_silent(self) -> bool:
        """Test runners report a pass. Compilers and linters, which is all that `check` may run, need not."""
        return self.kind != "test" or any(part in _GENERAL for part in name_parts(self.name))


def read_task(program: str, words: list[str]) -> Task | None:
    """The check that a task runner is asked for, if any."""
    dashes = words.index("--") if "--" in words else len(words)
    own, arguments = words[:dashes], words[dashes + 1 :]
    options, operands = split_options(own, RUNNERS[program])
    options = [("--dir" if _is_workspace_path(name, value) else name, value) for name, value in options]
    selected = [f"{name} {value}" for name, value in options if name in _SELECTING_OPTIONS and value]
    selected += [word for word in operands if "=" in word and not word.startswith(("V=", "VERBOSE="))]
    operands = [word for word in operands if "=" not in word and not word.isdigit()]
    if operands[:1] == ["workspace"]:
        selected, operands = [*selected, " ".join(operands[:2])], operands[2:]
    names, rest = _task_names(program, options, operands)
    all_names = names + rest if program == "turbo" else names
    all_kinds = [_kind(name, program) for name in all_names]
    kinds = [kind for kind in all_kinds if kind]
    if not kinds:
        return None
    if program not in _FORWARDING:
        selected += rest
    elif program == "npm":  # npm keeps for itself the options before `--`
        arguments = rest + arguments
    else:
        arguments = own[own.index(operands[-len(rest) - 1]) + 1 :] + arguments
    runner = "npm" if program in ("pnpm", "yarn", "bun") else program
    whole = not selected and any(name in ("test", "tests", "spec") for name in names)
    name = " ".join([runner, *names, *sorted(selected)])
    folder = next((value for option, value in options if option in _FOLDER_OPTIONS), "")
    goes_on = program == "npm" and ("--workspaces" in own or "-ws" in own)
    return Task(name, "test" if "test" in kinds else kinds[-1], whole, program, folder, arguments, goes_on)


def _task_names(program: str, options: list[tuple[str, str]], operands: list[str]) -> tuple[list[str], list[str]]:
    """The tasks that will run, and the operands that are left over."""
    given = {name for name, _ in options}
    if program in ("make", "gmake", "ninja", "just") and given & {"-n", "-q", "-t", "-l"}:
        return [], []
    if program == "cmake" and "--build" not in given:
        return [], []
    if program == "bun" and given & {"-e", "--eval", "-p", "--print"}:
        return [], []
    if program == "nx" and operands[:1] in (["run-many"], ["affected"]):
        return [value for name, value in options if name in ("-t", "--target", "--targets")], operands
    if program in ("tox", "nox"):
        sessions = [value for name, value in options if name in ("-e", "-s", "--session", "--sessions")]
        names = ["test" if name.rstrip("0123456789.") in ("py", "pypy") else name for name in sessions] or ["test"]
        return names if operands in ([], ["run"], ["run-parallel"]) else [], []
    if program not in (*_FORWARDING, "turbo", "lerna", "just", "nx", "bazel", "meson", "mise", "moon"):
        return [name for name in operands if name != "clean"] or operands or [_DEFAULT_TASK.get(program, "")], []
    if operands[:1] in (["run"], ["run-script"], ["task"], ["r"]):
        return operands[1:2], operands[2:]
    if operands[:1] in (["test"], ["t"]):
        return ["test"], operands[1:]
    is_builtin = program == "npm" or (program in _FORWARDING and operands[:1] == ["ci"])
    return [] if is_builtin else operands[:1], operands[1:]


def _is_workspace_path(option: str, value: str) -> bool:
    return option in ("-w", "--workspace", "-F", "--filter") and "/" in value and not {"@", "*"}.intersection(value)


def _kind(name: str, program: str) -> str:
    parts = name_parts(name)
    if _NOT_CHECKS.intersection(parts):
        return ""
    if {"format", "fmt", "prettier"}.intersection(parts):
        return "format" if "check" in parts else ""
    for part in parts:
        if part in _KIND_OF_WORD:
            return _KIND_OF_WORD[part]
    if any(part in _GENERAL for part in parts) or (program == "tox" and name.startswith("py")):
        return "test"
    return "build" if program in ("make", "gmake", "ninja") and name.endswith((".o", ".a", ".so")) else ""
