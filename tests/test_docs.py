"""The docs cannot drift. Run this module to rewrite their generated parts."""

import json
import re
from pathlib import Path

import pytest
import typer.main

from tests.support.programs import REPOSITORY
from tests.support.shop import BUG, CHECK, WRONG, code
from umpire.cli.app import build
from umpire.settings.schema import options
from umpire.settings.tables import Keys, Tables

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]


def settings():
    yield "| Key | Default | Values | Meaning |\n|---|---|---|---|"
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


def commands(command=None, path="umpire"):
    command = command or typer.main.get_command(build())
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")
    if hasattr(command, "commands"):
        return
    words, rows = [], []
    for each in command.params:
        if each.param_type_name == "argument":
            name = re.sub(r"[][]", "", each.metavar or each.name.upper())
            words.append(name if each.required else f"[{name}]")
        else:
            name = ", ".join(each.opts) + ("" if each.is_flag else f" {each.metavar or each.name.upper()}")
            words += [name] * each.required
        rows += [f"- `{name}`: {each.help}"] * bool(each.help)
    yield "\n\n".join(
        filter(None, [f"\n## `{' '.join([path, *words])}`", " ".join(command.help.split()), "\n".join(rows)])
    )


def regenerated(page):
    def fill(match):
        return "\n".join([match[1], *{"settings": settings, "commands": commands}[match[2]](), "<!-- end -->"])

    return re.sub(r"(?s)(<!-- generated: (\w+) -->).*?<!-- end -->", fill, page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current_and_its_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert text == regenerated(page), "run `python -m tests.test_docs`"
    assert [link for link in re.findall(r"\]\(([^):#]+)[)#]", text) if not (page.parent / link).exists()] == []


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
