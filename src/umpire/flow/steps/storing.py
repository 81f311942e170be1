"""The `store` step: adds the facts, relationships and entities in its JSON to the ecosystem's memory."""

from __future__ import annotations

from umpire.flow import templates
from umpire.flow.json_values import find_json
from umpire.flow.memory.records import KINDS, Records, read_records
from umpire.flow.memory.store import Memory
from umpire.flow.results import Result
from umpire.flow.schemas import Mismatch
from umpire.flow.setup.ecosystems import LoneProject
from umpire.flow.steps.context import Context
from umpire.flow.workflow import Step
from umpire.system.database import Damaged
from umpire.system.errors import UmpireError
from umpire.system.text import count

MAX_ENTRIES = 10_000
_FAULTS_SHOWN = 3


def store(step: Step, context: Context) -> Result:
    stage, records = context.stage, _records(step, context)
    if len(records) > MAX_ENTRIES:
        raise UmpireError(f"it is given {len(records):,} entries, and one step may store {MAX_ENTRIES:,}.")
    if isinstance(stage.ecosystem, LoneProject):
        stage.project.make_state_folder()
    memory = Memory(stage.memory_file, str(stage.ecosystem))
    try:
        memory.add(records)
    except Damaged as damage:
        context.tell(str(damage))
        memory.add(records)
    entities = "1 entity" if len(records.entities) == 1 else f"{len(records.entities):,} entities"
    stored = f"{count(len(records.facts), 'fact')}, {count(len(records.relationships), 'relationship')} and {entities}"
    output = f"Stored {stored} in {memory.path}."
    if faults := records.left_out:
        more = f"; and {len(faults) - _FAULTS_SHOWN:,} more" if len(faults) > _FAULTS_SHOWN else ""
        left_out = f"Left out: {'; '.join(faults[:_FAULTS_SHOWN])}{more}."
        context.tell(left_out)
        output += f" {left_out}"
    return Result(output=output)


def _records(step: Step, context: Context) -> Records:
    """Secrets go once the JSON has been read, since taking them out of its text could break it."""
    text = templates.render(step.prompt, {**context.scope, "env": context.concealed_scope["env"]})
    if step.answer_schema:
        try:
            text = step.answer_schema.extract(text)
        except Mismatch as mismatch:
            raise UmpireError(f"its text does not fit `output_schema`: {mismatch}") from None
    found = find_json(text)
    documents = [value.value for value in found if isinstance(value.value, dict)]
    broken = [f"JSON that cannot be read ({value.error})" for value in found if value.error]
    if not documents:
        raise UmpireError(
            f"its text holds {broken[0] if broken else 'no JSON object'}, so nothing is stored. It needs one with "
            "`facts`, `relationships` or `entities`. A query with an `output_schema` is asked until it gives one."
        )
    records = read_records(documents, context.stage.secrets.redact)
    records.left_out += broken
    if not any(kind in document for document in documents for kind in KINDS):
        records.left_out.append("all of it, as it has no `facts`, `relationships` or `entities`")
    return records
