"""A step's `output_schema`. A reference can lead only to a part of the same schema, so nothing is ever fetched."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from umpire.flow.json_values import Found, find_json
from umpire.system.errors import UmpireError
from umpire.system.text import fenced, flatten

_ERRORS_SHOWN = 5


class Mismatch(UmpireError):
    """The text holds no JSON that fits. The message is for the model and the user."""


class Schema:
    def __init__(self, document: Mapping[str, Any]) -> None:
        """Raises UmpireError if the schema is invalid."""
        try:
            self._text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
        except (TypeError, ValueError):
            raise UmpireError("it holds a date, inf or nan, which JSON does not have. Put it in quotes.") from None
        dialect = Draft202012Validator
        try:
            if isinstance(document.get("$schema"), str):
                dialect = validators.validator_for(document, dialect)
            dialect.check_schema(document)
            resource = Resource.from_contents(document, default_specification=DRAFT202012)
            for target in _targets(resource, Registry().resolver_with_root(resource)):
                dialect.check_schema(target)
        except SchemaError as error:
            place = ".".join(map(str, error.absolute_path)) or "$ref"
            raise UmpireError(f"it is not a valid JSON Schema: `{place}`: {error.message}. Correct it.") from None
        except ValueError as error:
            raise UmpireError(f"an address in it cannot be read: {error}. Correct it.") from None
        self._validator = dialect(document, registry=Registry())

    @property
    def request(self) -> str:
        """What a prompt ends with."""
        return f"Answer with JSON that fits this JSON Schema, and with nothing else:\n{fenced(self._text, 'json')}"

    def extract(self, text: str) -> str:
        """The last JSON in the text that fits, as it was written. Raises Mismatch."""
        candidates = find_json(text)
        if not candidates:
            raise Mismatch("it holds no JSON")
        for candidate in reversed(candidates):
            if not self._fault(candidate):
                return candidate.text
        raise Mismatch(self._fault(max(candidates, key=lambda candidate: len(candidate.text))))

    def _fault(self, found: Found) -> str:
        if found.error:
            return f"its JSON cannot be read: {found.error}"
        try:
            errors = list(islice(self._validator.iter_errors(found.value), _ERRORS_SHOWN))
        except (RecursionError, OverflowError):
            return "it is too deep or too large to check, or the schema refers to itself without end"
        except Unresolvable as error:
            raise _leads_outside(error.ref) from None
        return "; ".join(f"{flatten(error.json_path, 100)}: {_shortened(error.message)}" for error in errors)


def _targets(resource: Resource[Any], resolver: Any) -> Iterator[Any]:
    """What its references lead to."""
    contents = resource.contents if isinstance(resource.contents, dict) else {}
    for reference in (contents[key] for key in ("$ref", "$dynamicRef") if key in contents):
        try:
            yield resolver.lookup(reference).contents
        except (Unresolvable, ValueError, AttributeError, TypeError):
            raise _leads_outside(reference) from None
    for inner in resource.subresources():
        yield from _targets(inner, resolver.in_subresource(inner))


def _leads_outside(reference: object) -> UmpireError:
    return UmpireError(
        f"`{flatten(str(reference), 100)}` is not part of this schema, and Umpire fetches no other. "
        'Copy it under "$defs", and refer to it as "#/$defs/NAME".'
    )


def _shortened(message: str) -> str:
    """A message starts with the value, which may be long, and ends with what is wrong with it."""
    return message if len(message) <= 300 else f"{message[:100]} … {message[-200:]}"
