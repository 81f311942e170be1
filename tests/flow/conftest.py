import json

import pytest
import tomlkit

from tests.support.arms import QUICK, configure


@pytest.fixture
def flow(shop, tmp_path):
    """Writes a workflow outside the project, runs it, and gives its JSON with the steps by name."""
    configure(QUICK)

    def flow(*steps, args=(), code=0, **top):
        flow.path.write_text(tomlkit.dumps({"name": "test", **top, "steps": list(steps)}))
        done = shop.umpire("flow", "run", flow.path, *args, "--json", code=code)
        fields = json.loads(done.stdout or '{"steps": []}')
        return fields | {"steps": {each["name"]: each for each in fields["steps"]}, "stderr": done.stderr}

    flow.path = tmp_path / "flow.toml"
    return flow
