"""The `umpire` command in the test's own process, which spares its start-up."""

import contextlib
import io
import subprocess
import sys

import pytest

from umpire.cli.app import main


def umpire(*arguments, cwd=".", env=None, given="", code=0):
    out, errors = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, contextlib.chdir(cwd), pytest.raises(SystemExit) as ended:
        for name, value in (env or {}).items():
            patch.setenv(name, value)
        patch.setattr(sys, "argv", ["umpire", *map(str, arguments)])
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
            main()
    assert ended.value.code == code, out.getvalue() + errors.getvalue()
    return subprocess.CompletedProcess(arguments, code, out.getvalue(), errors.getvalue())
