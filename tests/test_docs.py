"""The docs cannot drift. Run this module to rewrite their generated parts."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from tests.support.programs import REPOSITORY
from tests.support.shop import BUG, CHECK, WRONG, code
from umpire.cli.app import build
from umpire.cli.help_pages import help_of, is_argument, label_of, usage_of
from umpire.cli.menu import MENU
from umpire.settings.schema import options
from umpire.settings.tables import Keys, Tables

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")]


def settings():
    yield "\n| Key | Default | Values | Meaning |\n|---|---|---|---|"
    for name, option in options().items():
        yield from setting_rows(name, option)


def setting_rows(name, option):
    if isinstance(option, Keys):
        if isinstance(option, Tables):
            yield f"| `[{name}.NAME]` | | a table | {option.about} |"
            name += ".NAME"
        for key, inner in option.keys.items():
            yield from setting_rows(f"{name}.{key}", inner)
    else:
        yield f"| `{name}` | `{json.dumps(option.default)}` | {option.expected} | {option.about} |"


def commands():
    """In the groups and the order of `umpire --help`."""
    root = typer.main.get_command(build())
    for group, names in MENU.items():
        yield f"\n## {group}"
        for name in names:
            yield from command_sections(root.commands[name], f"umpire {name}")


def command_sections(command, path):
    inner_commands = getattr(command, "commands", {})
    if not inner_commands or command.invoke_without_command:
        yield from command_section(command, path)
    for name, inner in inner_commands.items():
        yield from command_sections(inner, f"{path} {name}")


def command_section(command, path):
    params = command.params
    words = [usage_of(param) for param in params if is_argument(param) or param.required]
    rows = [f"- `{label_of(param)}`: {help_of(param)}" for param in params]
    yield f"\n### `{' '.join([path, *words])}`\n\n{' '.join(command.help.split())}"
    if rows:
        yield from ("", *rows)


def regenerated(page):
    def fill(match):
        return "\n".join([match[1], *{"settings": settings, "commands": commands}[match[2]](), "", "<!-- end -->"])

    return re.sub(r"(?s)(<!-- generated: (\w+) -->).*?<!-- end -->", fill, page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert text == regenerated(page), "run `python -m tests.test_docs`"
    assert [link for link in re.findall(r"\]\(([^):#]+)[)#]", text) if not (page.parent / link).exists()] == []


def test_the_manual_builds_with_no_dead_link_and_no_page_left_out(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "-d", tmp_path], cwd=REPOSITORY, check=True)
    assert "dead end" in (tmp_path / "glossary.html").read_text()


def test_the_api_example_guards_a_project(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    for name, value in shop.env.items():
        monkeypatch.setenv(name, value)
    example = {}
    exec(re.search(r"(?s)```python\n(.*?)```", (REPOSITORY / "docs/api.md").read_text())[1], example)
    assert example["write"]("calc.py", code(WRONG)) == ""
    assert "6 != 5" in example["shell"](CHECK)
    example["write"]("calc.py", code(BUG))
    assert "Recorded by my-agent" in example["write"]("calc.py", code(WRONG))
    assert Path("calc.py").read_text() == code(BUG)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(regenerated(path), encoding="utf-8")
