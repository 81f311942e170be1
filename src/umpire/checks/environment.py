"""Commands that change what the tests depend on, such as installed packages, without changing the source."""

from __future__ import annotations

from umpire.checks.launchers import containers
from umpire.checks.words import glob, name_parts, split_options
from umpire.shell import Command

_PACKAGES = "install uninstall add remove update upgrade"
_NODE = f"{_PACKAGES} i ci rm un up link unlink rebuild dedupe prune cache+clean store+prune"
_CONTAINERS = "up down restart start build"
# Each program, and the subcommands that count. `a+b` is two words.
_SUBCOMMANDS = {
    "pip": "install uninstall",
    "uv": "add remove sync lock venv pip+install pip+uninstall pip+sync cache+clean",
    **dict.fromkeys(("poetry", "pdm", "pipenv", "rye", "pixi", "pipx"), f"{_PACKAGES} sync lock"),
    **dict.fromkeys(("conda", "mamba", "micromamba"), f"{_PACKAGES} create env+update env+create"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NODE),
    **dict.fromkeys(
        ("apt", "apt-get", "dnf", "yum", "apk", "brew"), f"{_PACKAGES} purge del reinstall services+*start"
    ),
    **dict.fromkeys(("bundle", "gem"), f"{_PACKAGES} pristine"),
    "composer": f"{_PACKAGES} require dump-autoload dumpautoload",
    "cargo": f"{_PACKAGES} rm clean",
    "rustup": "install update default component+add target+add",
    "go": "get install generate clean mod+tidy mod+download mod+vendor work+sync",
    "dotnet": "add remove restore clean ef+database tool+install tool+restore",
    "playwright": "install install-deps",
    "alembic": "upgrade downgrade",
    **dict.fromkeys(("manage.py", "django-admin", "django"), "migrate makemigrations flush loaddata"),
    "flask": "db+upgrade db+downgrade",
    "prisma": "migrate generate db",
    **dict.fromkeys(("knex", "sequelize", "typeorm", "artisan"), "*migrat* *seed* *:clear"),
    "drizzle-kit": "push migrate generate",
    "diesel": "migration setup database",
    "sqlx": "migrate database",
    **dict.fromkeys(("flyway", "liquibase", "goose", "dbmate"), "migrate update up down"),
    "rails": "db:* generate g tmp:clear assets:*",
    **dict.fromkeys(("buf", "sqlc", "openapi-generator", "openapi-generator-cli"), "generate"),
    "mix": "deps.get deps.update deps.clean ecto.* clean",
    **dict.fromkeys(("mise", "asdf"), "install use upgrade trust"),
    **dict.fromkeys(("dart", "flutter"), "pub+get pub+add pub+upgrade clean"),
    "deno": "install add remove cache",
    "meson": "setup configure",
    "bazel": "clean",
    "docker": "run restart start build " + " ".join(f"compose+{word}" for word in _CONTAINERS.split()),
    "docker-compose": _CONTAINERS,
    "systemctl": "start restart",
    "service": "*+start *+restart",
}
_ALWAYS = frozenset(
    "protoc grpc_tools.protoc graphql-codegen mockgen pip-sync cpanm cpan venv virtualenv configure autoreconf".split()
)
_TASK_RUNNERS = frozenset("npm pnpm yarn bun composer make gmake ninja just task rake mvn mvnw gradle gradlew".split())
_TASK_WORDS = frozenset(
    "clean distclean rebuild install deps setup bootstrap generate gen codegen proto migrate migration migrations "
    "seed db".split()
)
_BUILT_FOLDERS = frozenset("node_modules build dist target out obj vendor venv .venv .tox .next .gradle .cache".split())
_FRESH_OPTIONS = {"jest": "--clearCache", "tox": "--recreate", "make": "-B", "cmake": "--clean-first", "tsc": "--clean"}
_VALUED = "-C -f -c -p -w -F -n --file --filter --prefix --cwd --dir --directory --project --workspace --profile"


def changes_environment(command: Command) -> bool:
    """Whether it installs or removes packages, migrates, generates code, or throws a build or a cache away."""
    program, words = command.program, command.argv[1:]
    if program in ("python", "php") and words:
        program, words = words[0].rpartition("/")[2], words[1:]
    keeps_container = "run" in words and "--rm" not in words
    contained = [] if keeps_container else containers.inside(command)
    if contained:
        return any(map(changes_environment, contained))
    if {"--help", "-h", "--version", "--dry-run"}.intersection(words):
        return False
    if program in _ALWAYS or _FRESH_OPTIONS.get(program) in words:
        return True
    if _is_set_up_script(command):
        return True
    if program in ("rm", "rimraf"):
        return any(_is_built(word) for word in words)
    if program == "git":
        return words[:1] == ["clean"] and any(word.startswith("-") and "x" in word.lower() for word in words)
    if program == "cmake":
        return "clean" in words or not {"--build", "-E", "-P"}.intersection(words)
    if program not in _SUBCOMMANDS and program not in _TASK_RUNNERS:
        return False
    operands = split_options(words[: words.index("--")] if "--" in words else words, _VALUED)[1]
    if not operands:
        return program in ("yarn", "bundle") and "-v" not in words
    return _has_subcommand(program, operands) or (program in _TASK_RUNNERS and _has_task(program, operands))


def _has_subcommand(program: str, operands: list[str]) -> bool:
    if program in ("pnpm", "yarn", "bun") and operands[0] in _SUBCOMMANDS and operands[1:]:
        return _has_subcommand(operands[0], operands[1:])
    patterns = [spelling.split("+") for spelling in _SUBCOMMANDS.get(program, "").split()]
    return any(len(pattern) <= len(operands) and all(map(glob, pattern, operands)) for pattern in patterns)


def _has_task(program: str, operands: list[str]) -> bool:
    if program in ("npm", "pnpm", "yarn", "bun", "composer"):
        operands = operands[1:2] if operands[0] in ("run", "run-script") else operands[:1]
    elif program.startswith("mvn"):
        operands = [word for word in operands if word != "install"]
    tasks = [name_parts(word) for word in operands if "=" not in word]
    return any(_TASK_WORDS.intersection(parts) and parts[0] != "test" for parts in tasks)


def _is_built(word: str) -> bool:
    parts = word.rstrip("/*").split("/")
    return parts[-1] in _BUILT_FOLDERS or "node_modules" in parts or parts[-1] == "CMakeCache.txt"


def _is_set_up_script(command: Command) -> bool:
    """A project's own `./migrate.sh` or `python tools/gen_api.py`."""
    is_interpreted = command.program in ("python", "node", "ruby", "php", "sh", "bash")
    words = command.argv[1:2] if is_interpreted else command.argv[:1]
    name, dot, _ = "".join(words).rpartition("/")[2].partition(".")
    return bool(dot) and name.replace("-", "_").partition("_")[0] in _TASK_WORDS and "test" not in command.argv
