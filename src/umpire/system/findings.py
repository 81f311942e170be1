"""What `doctor` and `bench doctor` report."""

from __future__ import annotations

from dataclasses import dataclass

OK, WARNING, PROBLEM = "ok", "warning", "problem"


@dataclass(frozen=True)
class Finding:
    subject: str
    status: str
    message: str
