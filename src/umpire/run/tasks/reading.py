"""Reads a file of tasks: TOML, JSON Lines, or a Markdown checklist."""

import json
import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from markdown_it import MarkdownIt
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from umpire.run.records import Task, all_of
from umpire.system.digest import digest
from umpire.system.documents.manifests import MAX_BYTES, Manifest, Table, problem_of, refusal
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import decode, flatten, parse_duration

MAX_TASKS = 5_000
_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[(?:([xX])|\s?)\](?:\s+|$)")
_STRAY_BOX = re.compile(r"[\s>]*(?:[-*+]|\d+[.)])\s*\[\s?\](?![(\[])")
_OPTION = re.compile(r"(?mi)^[ \t]*(?:[-*+] +)?(check|setup|category):[ \t]*(?:`(.+)`|(\S.*?))[ \t]*$")
_SYNONYMS = {"task": "prompt", "name": "id", "arm": "arms"}


def _not_blank(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise refusal("it is empty, or is not text")
    if re.search(r"[\ud800-\udfff]", text):
        raise refusal("it is not UTF-8. Save the file in that encoding")
    return text


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_seconds(value: object) -> object:
    seconds = parse_duration(str(value))
    if not seconds:
        raise refusal('give a time above 0, such as 90, "15m" or "2h"')
    return seconds


Text = Annotated[str, AfterValidator(_not_blank)]
Texts = Annotated[list[Text], BeforeValidator(_as_list), Field(min_length=1)]


class _Options(Table):
    check: Texts | None = None
    setup: Text | None = None
    category: Text | None = None
    arms: Texts | None = None
    allow_failing: bool | None = None
    max_attempts: Annotated[int, Field(ge=1)] | None = None
    max_cost: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    timeout: Annotated[float, BeforeValidator(_as_seconds)] | None = None

    def over(self, task: Task) -> Task:
        given: dict[str, Any] = {
            "check": self.check and all_of(self.check),
            "setup": self.setup,
            "category": self.category,
            "arms": self.arms and tuple(self.arms),
            "allow_failing": self.allow_failing,
            "max_attempts": self.max_attempts,
            "max_cost": self.max_cost,
            "timeout_s": self.timeout,
        }
        return replace(task, **{name: value for name, value in given.items() if value is not None})


class _Item(_Options):
    prompt: Text
    id: Annotated[Text, BeforeValidator(str)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _in_full(cls, given: Any) -> Any:
        """Text alone is a prompt."""
        if isinstance(given, dict):
            return {_SYNONYMS.get(key, key): value for key, value in given.items()}
        return {"prompt": given} if isinstance(given, str) else given


class _File(_Options):
    task: list[_Item] = Field(default_factory=list)
    tasks: list[_Item] = Field(default_factory=list)


@dataclass(frozen=True)
class Listed:
    name: str  # its `id`, or its number in the file
    task: Task


def read_tasks(path: Path, defaults: Task) -> list[Listed]:
    """What the file says of a task wins over `defaults`. A task's key changes only if its prompt or its check does."""
    if path.suffix.lower() == ".toml":
        file = Manifest(path).parse(_File)
        items, defaults = [*file.task, *file.tasks], file.over(defaults)
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        items = list(_json_lines(path, _text_of(path)))
    elif path.suffix.lower() in (".md", ".markdown", ".txt", ""):
        items = list(_checklist(path, _text_of(path)))
    else:
        raise UmpireError(f"{path} is not a file of tasks. Its name must end in .toml, .jsonl or .md.")
    if not items:
        raise UmpireError(
            f"{path} has no task. Write each as `- [ ] …` in Markdown, `[[task]]` in TOML, or a line of JSON."
        )
    if len(items) > MAX_TASKS:
        raise UmpireError(f"{path} has {len(items):,} tasks, and the most is {MAX_TASKS:,}. Split it.")
    listed, seen = [], Counter[tuple[str, str | None]]()
    for number, item in enumerate(items, 1):
        task = replace(item.over(defaults), prompt=item.prompt.strip(), worktree=True)
        seen[task.prompt, task.check] += 1
        key = digest(os.path.basename(path), task.prompt, task.check, seen[task.prompt, task.check])
        listed.append(Listed(flatten(redact(item.id or str(number)), 40), replace(task, key=key)))
    return listed


def _text_of(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UmpireError(f"{path} cannot be read: {error.strerror}. Check its name.") from None
    if len(data) > MAX_BYTES:
        raise UmpireError(f"{path} is over {MAX_BYTES >> 20} MiB. Split it, or name files from the tasks.")
    return decode(data)


def _json_lines(path: Path, text: str) -> Iterator[_Item]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            given = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise UmpireError(
                f'{path}:{number}: this is not JSON ({cause}). Write each task on one line: {{"prompt": "…"}}'
            ) from None
        yield _item(given, f"{path}:{number}")


def _checklist(path: Path, text: str) -> Iterator[_Item]:
    """Each box that is not ticked, with all that is indented under it. A line `check: …` there is an option."""
    lines, taken_up_to, has_open_box = text.split("\n"), 0, False
    for token in MarkdownIt().parse(text):
        start, end = token.map or (0, 0)
        if start < taken_up_to or start == end:
            continue
        if token.type == "inline":
            _refuse_stray_boxes(path, lines, range(start, end))
        box = _BOX.match(lines[start]) if token.type == "list_item_open" else None
        if not box:
            continue
        taken_up_to = end
        is_ticked = bool(box[1])
        if is_ticked:
            continue
        has_open_box = True
        details = textwrap.dedent("\n".join(lines[start + 1 : end]))
        prose, fence, rest = details.partition("```")
        options = {name.lower(): quoted or bare for name, quoted, bare in _OPTION.findall(prose)}
        prompt = f"{lines[start][box.end() :]}\n{_OPTION.sub('', prose)}{fence}{rest}"
        yield _item({"prompt": prompt, **options}, f"{path}:{start + 1}")
    if taken_up_to and not has_open_box:
        raise UmpireError(f"Every box in {path} is ticked, so there is nothing to do.")


def _refuse_stray_boxes(path: Path, lines: list[str], indexes: range) -> None:
    for at in indexes:
        if _STRAY_BOX.match(lines[at]):
            raise UmpireError(f"{path}:{at + 1}: this box is in no list. Start its line with `- [ ] `.")


def _item(given: object, place: str) -> _Item:
    try:
        return _Item.model_validate(given)
    except ValidationError as error:
        keys, message = problem_of(error.errors()[0])
        key = f"{keys[0]}: " if keys else ""
        raise UmpireError(f"{place}: {key}{flatten(redact(message), 300)}") from None
