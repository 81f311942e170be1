import os
from pathlib import Path

FOLDER = Path("/var/lib/{{app}}/receipts")


def write(reference):
    with (FOLDER / reference).open("w") as file:
        file.write(f"Received with thanks: {reference}")
        file.flush()
        os.fsync(file.fileno())


def read(reference):
    return (FOLDER / reference).read_text()
