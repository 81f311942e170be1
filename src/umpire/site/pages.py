"""Renders the site's templates. Stored text is escaped, and loses its control characters."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from umpire.system.redact import redact
from umpire.system.text import count, dollars, duration, printable

ASSETS = Path(__file__).with_name("assets")
Links = Sequence[tuple[str, str]]  # the sections of the navigation, as text and address


def templates(screen: Callable[[str], str]) -> SandboxedEnvironment:
    """Every text goes through `screen` on its way to the page."""

    def shown(value: Any) -> Any:
        if type(value) is str:
            return printable(screen(value))
        return "" if value is None else value

    environment = SandboxedEnvironment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(count=count, dollars=dollars, duration=duration, when=_when, number="{:,}".format)
    return environment


def without_secrets(text: str) -> str:
    return redact(text, guess=False)


def self_contained(template: str, assets: Sequence[str], links: Links, **context: Any) -> str:
    """A page that holds its styles and scripts. Its policy lets a browser use those, and load nothing."""
    texts = {name: (ASSETS / name).read_text(encoding="utf-8") for name in ("site.css", "common.js", *assets)}
    hashes = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in texts.values())
    shared = {
        "root": "",
        "path": "",
        "links": links,
        "inline": {name: Markup(text) for name, text in texts.items()},
        "icon": Markup("data:image/svg+xml;base64," + base64.b64encode((ASSETS / "icon.svg").read_bytes()).decode()),
        "allowed": Markup(" ".join(f"'sha256-{digest}'" for digest in hashes)),
    }
    return templates(without_secrets).get_template(template).render(shared | context)


def _when(moment: float | datetime) -> str:
    moment = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return moment.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")
