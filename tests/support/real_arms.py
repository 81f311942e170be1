"""Real harnesses as Umpire's arms, in the rig. A driver is one of the harnesses' modules beside this one."""

import json
import sys
from dataclasses import dataclass

import tomlkit

from tests.support import rig
from umpire.failures.envelope import Envelope

_ONE_TRY = """\
import json, pathlib, sys
from umpire.settings.loading import load_settings
from umpire.harnesses.running.arms import arm_named
from umpire.harnesses.running.headless import Job, run_arm

settings, progress = load_settings(None), []
assert not settings.problems, settings.problems
job = Job(cwd=pathlib.Path.cwd(), **json.loads(pathlib.Path.home().joinpath("job.json").read_text()))
envelope = run_arm(arm_named(sys.argv[1], settings), job, settings, on_progress=progress.append)
print(json.dumps(progress), json.dumps(envelope.fields()), sep="\\n")
"""


@dataclass
class Try:
    envelope: Envelope
    progress: list
    run: rig.Run


def run(argv, *drivers, config=None, env=None, settings=None, **rig_options):
    """Runs a command for which each driver's `ARM` works. The arms share one script, in the order of their requests.

    `config` is more for Umpire's `config.toml`.
    """
    config = dict(config or {})
    config["arms"] = {driver.ARM.partition(":")[0]: driver.arm_table() for driver in drivers} | config.get("arms", {})
    files = {name: text for driver in drivers for name, text in driver.SETTINGS.items()}
    files[".config/umpire/config.toml"] = tomlkit.dumps(config)
    variables = {name: value for driver in drivers for name, value in driver.ENVIRONMENT.items()}
    return rig.run(argv, env=variables | (env or {}), settings=files | (settings or {}), **rig_options)


def try_once(driver, cwd, steps, *, job=None, arm=None, settings=None, **options):
    """`run_arm`, with `job` for the fields of the Job."""
    job = {"prompt": rig.PROMPT, "timeout_s": 80, "idle_s": None} | (job or {})
    files = {"job.json": json.dumps(job), **(settings or {})}
    argv = [sys.executable, "-c", _ONE_TRY, arm or driver.ARM]
    done = run(argv, driver, cwd=cwd, steps=steps, settings=files, **options)
    assert done.exit_code == 0, done.stderr
    return Try(Envelope.read(done.stdout), json.loads(done.stdout.partition("\n")[0]), done)
