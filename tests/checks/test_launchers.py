"""Checks that are started through another program."""

import pytest

from tests.checks.helpers import OUTPUT, PYTEST_PASS, TSC_FAIL, check, pytest_fail
from umpire import shell
from umpire.checks.commands import changes_environment, is_check
from umpire.checks.launchers.workspaces import untangle


@pytest.mark.parametrize(
    ("launcher", "folder"),
    [
        ("mise exec --", ""),
        ("mise x python@3.12 --", ""),
        ("mise -C api exec --", "api"),
        ("uv --directory api run", "api"),
        ("uv run --directory=api", "api"),
        ("uv --project api run", ""),
        ("poetry -C api run", "api"),
        ("nix develop .#ci -c", ""),
        ("direnv exec .", ""),
        ("doppler run --project shop --config ci --", ""),
        ("rtk", ""),
        ("rtk test", ""),
        ("pnpm --filter ./apps/web exec", "apps/web"),
        ("pnpm --filter @shop/web exec", "$web"),
        ("pnpm -C api exec", "api"),
        ("npm exec -w web --", "$web"),
        ("yarn workspace web exec", "$web"),
        ("docker compose -f ci.yml exec -T web", ""),
        ("docker-compose run --rm -e A=1 web uv run", ""),
        ("docker exec -w /app/api web", "$api"),
        ("docker run --rm -v .:/app python:3.12", ""),
        ("kubectl exec pod -c app --", ""),
    ],
)
def test_a_launcher_runs_the_same_check_in_its_folder(launcher, folder):
    result = check(f"{launcher} pytest -q 2>&1 | tail", 0, pytest_fail())
    assert (result.tool, result.verdict, result.scope.folder) == ("pytest", "fail", folder)


def test_a_script_in_a_container_is_read():
    command = "docker compose exec web sh -c 'cd api && pytest | tail' && echo ok"
    assert check(command, 0, PYTEST_PASS + "ok\n").scope.folder == "api"


def test_containers_do_not_share_a_scope():
    keys = {check(f"{prefix} pytest", 0, PYTEST_PASS).scope.key for prefix in ("", "docker exec a", "docker exec b")}
    assert len(keys) == 3


@pytest.mark.parametrize(
    ("line", "checks", "changes"),
    [
        ("docker compose exec web pytest", True, False),
        ("docker run --rm image pytest", True, False),
        ("docker compose exec web pip install six", False, True),
        ("docker run -d postgres", False, True),
        ("docker compose logs test", False, False),
        ("pnpm add exec", False, True),
        ("pnpm turbo run build test", True, False),
        ("pnpm nx affected -t lint", True, False),
        ("turbo run test --dry", False, False),
        ("npx typescript@5 --version", False, False),
        ("bunx @biomejs/biome@2 check .", True, False),
        ("bun -e 'import \"bun:test\"'", False, False),
        ("vendor/bin/sail test", True, False),
        ("bash scripts/test.sh", True, False),
        ("bin/lint", True, False),
        ("/usr/bin/test -f a", False, False),
        ("gofmt -w -l .", False, False),
    ],
)
def test_what_a_launched_command_is(line, checks, changes):
    (command,) = shell.parse(line, "/project")
    assert (is_check(command, []), changes_environment(command)) == (checks, changes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a:test: 1\nb:test: x\na:test: 2\nend\n", "1\n2\nx\nend\n"),
        ("apps/a test$ jest\napps/a test: 1\n", "$ jest\n1\n"),
        ("[lint:go] 1\n[lint:sh] x\n[lint:go] 2\n", "1\n2\nx\n"),
        ("next test: 1\n[INFO] 2\n", "next test: 1\n[INFO] 2\n"),
    ],
)
def test_prefixed_lines_are_sorted_by_task(text, expected):
    assert untangle(text) == expected


@pytest.mark.parametrize(("done", "stopped"), [(2, False), (1, True)])
def test_a_runner_that_gives_up_has_stopped(done, stopped):
    output = f"a:build: {TSC_FAIL}\n Tasks:    {done} successful, 3 total\nFailed:    a#build\n"
    assert check("turbo run build", 1, output).stopped == stopped


def test_one_workspace_does_not_speak_for_the_others():
    output = "".join(line for line in OUTPUT["tool-turbo-fail"].splitlines(keepends=True) if "cart" in line)
    assert check("turbo run test | grep cart", 0, output).verdict == "inconclusive"
