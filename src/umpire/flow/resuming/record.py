"""The record of one run. It holds no secret, and a failure to write it never stops the workflow."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from umpire.flow.plan import Plan
from umpire.flow.references import ANY
from umpire.flow.results import Item, Result, Status
from umpire.flow.resuming import reuse, shelf
from umpire.flow.resuming.entries import encode, read_entry
from umpire.flow.resuming.invocation import Invocation
from umpire.flow.resuming.reuse import Entry
from umpire.flow.resuming.shelf import Shelf
from umpire.flow.setup.stage import Stage
from umpire.flow.templates import Variables
from umpire.system.digest import digest
from umpire.system.files import write_atomically
from umpire.system.secret_names import names_a_secret

_DEFINING = {"type", "run", "prompt", "condition", "for_each", "source", "verify", "output_schema", "options"}


class Record:
    """Given the `folder` of an earlier run, it resumes that run. It writes only inside the block of `keeping`."""

    def __init__(self, plan: Plan, stage: Stage, args: Mapping[str, str], folder: Path | None) -> None:
        self._plan, self._stage, self._args, self._folder = plan, stage, args, folder
        self._secret_args = [name for name, value in args.items() if self._is_secret(name, value)]
        self._secrets = stage.secrets.including(args[name] for name in self._secret_args)
        self._warn: Callable[[str], None] | None = None
        self._reuse = reuse.Reuse([], set(), set())
        self.finished: dict[str, Result] = {}
        self.holds_work = False  # whether a later run could skip anything

    def read(self) -> None:
        """Finds the steps that need not run."""
        if not self._folder:
            return
        entries = {}
        for name in self._plan.order:
            if entry := read_entry(self._file(name)):
                entries[name] = entry
        fingerprints = {name: entry.fingerprint for name, entry in entries.items()}
        with_items = set()
        for name in self._plan.order:
            item_entries = map(read_entry, self._item_files(name))
            if item := next((entry for entry in item_entries if entry), None):
                fingerprints.setdefault(name, item.fingerprint.partition("/")[0])
                with_items.add(name)
        unchanged = [name for name, fingerprint in fingerprints.items() if fingerprint == self._fingerprint(name)]
        self._reuse = reuse.decide(self._plan, entries, unchanged, with_items)
        self.finished = {name: entries[name].result for name in self._reuse.steps}
        self.holds_work = bool(self.finished or with_items & self._reuse.partly)

    @contextmanager
    def keeping(self, invocation: Invocation, warn: Callable[[str], None]) -> Iterator[Callable[[], None]]:
        """Gives the function to call if the workflow succeeds, which removes the record."""
        runs, self._warn = Shelf(self._plan.path, self._stage.cwd), warn
        plain = {name: value for name, value in invocation.args.items() if name not in self._secret_args}
        withheld = sorted(invocation.args.keys() - plain.keys())
        invocation = invocation.model_copy(update={"args": plain, "withheld": withheld})

        def succeed() -> None:
            if self._folder:
                with suppress(OSError):
                    shelf.remove(self._folder)
            runs.tidy(invocation)

        with ExitStack() as stack:
            with self._writing():
                self._folder = self._folder or runs.new_folder()
                stack.enter_context(shelf.held(self._folder))
                self.read()
                self._drop_what_is_stale()
                runs.describe(self._folder, invocation)
                runs.tidy(None)
            yield succeed

    def save(self, name: str, result: Result) -> None:
        """A step that is run again only for its secret stays finished, however that ends."""
        if name not in self._reuse.repeated:
            self._write(name, None, self._fingerprint(name), result)

    def save_item(self, name: str, index: int, item: Item) -> None:
        if item.result.status is Status.COMPLETED:
            self._write(name, index, self._item_fingerprint(name, item.value), item.result)

    def finished_item(self, name: str, index: int, value: Any) -> Result | None:
        entry = read_entry(self._file(name, index)) if name in self._reuse.partly else None
        if not entry or entry.fingerprint != self._item_fingerprint(name, value):
            return None
        lacks_a_secret = entry.is_redacted and reuse.is_needed_exactly(self._plan, name, self._plan.order)
        return None if lacks_a_secret else entry.result

    def _write(self, name: str, index: int | None, fingerprint: str, result: Result) -> None:
        """A model's answer may be a patch, so it loses only what is sure to be secret."""
        if not self._warn:
            return
        step = self._plan.steps[name]
        if step.type == "input" and names_a_secret(name):
            self._secrets = self._secrets.including([result.output])
        secrets = self._secrets
        safe = result.with_texts(secrets.conceal if step.type == "query" else secrets.redact)
        is_redacted = (safe.output, safe.stderr) != (result.output, result.stderr)
        answers = [
            replace(answer, arm=secrets.redact(answer.arm), name=secrets.redact(answer.name)) for answer in safe.answers
        ]
        items = safe.items and [Item(secrets.redact_within(item.value), item.result) for item in safe.items]
        entry = Entry(fingerprint, replace(safe, answers=answers, items=items), is_redacted)
        with self._writing():
            write_atomically(str(self._file(name, index)), encode(entry))
            self.holds_work |= result.status is Status.COMPLETED

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            warn, self._warn = self._warn, None
            if warn:
                warn(
                    f"This run cannot be resumed, as its record cannot be written: {error.strerror}: {error.filename}."
                )

    def _drop_what_is_stale(self) -> None:
        """A stale entry could pass for finished once the steps before it have run again."""
        assert self._folder
        kept = {self._file(name) for name in (*self._reuse.steps, *self._reuse.repeated)}
        kept |= {file for name in self._reuse.partly for file in self._item_files(name)}
        for file in set(self._folder.glob("step-*")) - kept:
            file.unlink()

    def _file(self, name: str, index: int | None = None) -> Path:
        assert self._folder
        return self._folder / f"step-{digest(name)}{'' if index is None else f'-{index}'}.json"

    def _item_files(self, name: str) -> Iterator[Path]:
        return self._file(name).parent.glob(f"{self._file(name).stem}-*.json")

    def _fingerprint(self, name: str) -> str:
        """A digest of what a step's result depends on, besides other steps. It leaves out the arm and the limits."""
        plan, stage, step = self._plan, self._stage, self._plan.steps[name]
        used = plan.members(name, "args") | ({name} if step.type == "input" else set())
        variables = Variables(stage.secrets)
        inputs = {
            "step": step.model_dump(include=_DEFINING, exclude_defaults=True),
            "args": {key: value for key, value in self._args.items() if key in used or ANY in used},
            "env": {key: variables.get(key) for key in plan.members(name, "env")},
            "team": stage.team if plan.mentions(name, "team") else None,
            "ecosystem": stage.ecosystem if plan.mentions(name, "ecosystem") else None,
            "memory": str(stage.ecosystem) if step.type == "store" or plan.mentions(name, "memory") else None,
        }
        return digest(json.dumps(inputs, sort_keys=True))

    def _item_fingerprint(self, name: str, value: Any) -> str:
        return f"{self._fingerprint(name)}/{digest(json.dumps(value, sort_keys=True))}"

    def _is_secret(self, name: str, value: str) -> bool:
        return names_a_secret(name) or self._stage.secrets.redact(value) != value
