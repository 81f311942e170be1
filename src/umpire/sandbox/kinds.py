"""The kinds of territory, apart from their code, so that the command line starts quickly."""

from enum import StrEnum


class TerritoryKind(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    QEMU = "qemu"
