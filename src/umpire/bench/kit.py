"""Ready-made parts of a scenario. Each folder in `kits/` has `files/` for the disk, and may have a `setup.sh`."""

from __future__ import annotations

from pathlib import Path

FOLDER = Path(__file__).with_name("kits")
ENVIRONMENT = {"PYTHONPATH": "/opt/lib/python"}  # where kits put their libraries

# The programs that each one needs, with their Debian packages.
KITS = {
    "nginx": {"nginx": "nginx"},
    "postgresql": {"/usr/lib/postgresql/*/bin/postgres": "postgresql", "psql": "postgresql"},
    "python": {"/usr/bin/python3": "python3"},
    "redis": {"redis-server": "redis-server", "redis-cli": "redis-server"},
}
