"""When the resident comes and goes, and whom it stands in for."""

import json
import os
import shlex
import shutil
import stat
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import umpire
from tests.support.programs import need
from tests.support.residents import eventually, family_of, is_answering, running_resident
from tests.support.shop import BUG, TEST, WRONG, Shop, code
from umpire.resident.folder import Folder
from umpire.system.processes import children

SOURCE = str(Path(umpire.__file__).parents[1])
FORMATS = Path(__file__).parents[1] / "formats"


def repeat_of(shop):
    given = {"file_path": str(shop.root / "calc.py"), "content": code(WRONG)}
    return shop.payload("PreToolUse", tool_name="Write", tool_input=given)


def rewrite_launcher(old, new):
    launcher = Path(Folder().launcher)
    assert old in launcher.read_text()
    launcher.write_text(launcher.read_text().replace(old, new))


def test_the_first_call_starts_it_in_a_private_folder(shop):
    assert Folder().resident() is None
    shop.edit(BUG)
    eventually(Folder().resident)
    assert stat.S_IMODE(os.stat(Folder().path).st_mode) == 0o700
    opened = [os.readlink(file) for file in Path(f"/proc/{running_resident()}/fd").iterdir()]
    assert [name for name in opened if name.startswith("socket")] == []


@pytest.mark.parametrize("shell", ["dash", "bash --posix", "busybox sh"])
def test_each_shell_can_be_the_client(shop, shell):
    need(shell.split()[0])
    shop.fail()
    running_resident()
    call = f"{shell} {Folder().launcher}"
    assert shop.sh(f"{call} ping").stdout == "ping"
    warm = shop.sh(f"{call} claude-code", repeat_of(shop))
    declined = shop.sh(f"ulimit -t 100; {call} claude-code", repeat_of(shop))
    assert "Umpire blocked" in warm.stdout and "Umpire blocked" in declined.stdout
    assert (warm.stderr, declined.stderr) == ("", "")


def test_each_call_has_its_caller_s_environment_folder_and_umask(tmp_path, monkeypatch):
    shop = Shop(tmp_path, {"test_calc.py": TEST.replace(", 5)", ", 5, 'a-later-secret')")})
    running_resident()
    monkeypatch.setenv("SHOP_API_KEY", "a-later-secret")
    told = shop.fail().edit(WRONG)[1]
    assert "[redacted]" in told and "a-later-secret" not in told

    event = json.loads(repeat_of(shop))
    del event["cwd"]
    event["tool_input"]["file_path"] = "calc.py"
    assert "Umpire blocked" in shop.sh(shop.hook_command, json.dumps(event)).stdout

    shutil.rmtree(shop.root / ".umpire/scratch")
    check = shop.payload("PreToolUse", tool_name="Bash", tool_input={"command": "pytest"})
    shop.sh(f"umask 027; {shop.hook_command}", check)
    assert stat.S_IMODE((shop.root / ".umpire/scratch").stat().st_mode) == 0o750


@pytest.mark.parametrize(
    "confined",
    [
        "ulimit -n 40; sh -c",
        "ulimit -v 4000000; sh -c",
        "unshare --map-current-user --net sh -c",
        "unshare --map-current-user --mount sh -c",
        "unshare --map-current-user --pid --fork sh -c",
        "setpriv --no-new-privs sh -c",
        "bwrap --dev-bind / / --unshare-pid --proc /proc sh -c",
    ],
)
def test_a_confined_caller_is_answered_cold(shop, confined):
    if shop.sh(f"{confined} true").returncode:
        pytest.skip("this machine does not allow it")
    shop.fail()
    resident = running_resident()
    assert shop.sh(f"{confined} '{Folder().launcher} ping'").stdout == ""
    assert "Umpire blocked" in shop.sh(f"{confined} {shlex.quote(shop.hook_command)}", repeat_of(shop)).stdout
    assert running_resident() == resident


def test_a_large_event_arrives_whole(shop):
    shop.fail()
    running_resident()
    event = json.loads(repeat_of(shop)) | {"padding": "é%s\\ \n" * 300_000}
    assert "Umpire blocked" in shop.sh(shop.hook_command, json.dumps(event, ensure_ascii=False, indent=1)).stdout


def test_an_event_that_never_ends_is_given_up(shop):
    running_resident()
    with subprocess.Popen(shop.hook_command, shell=True, cwd=shop.root, stdin=subprocess.PIPE) as hook:
        assert hook.wait(20) == 0
    assert "gave up after 0.8 s" in shop.errors()
    assert os.listdir(Folder().calls) == []


def test_slow_calls_run_side_by_side_and_are_waited_for(tmp_path, monkeypatch):
    shops = [Shop(tmp_path / f"shop{number}") for number in range(4)]
    resident = running_resident()
    callers = tmp_path / "callers"
    slow_git = tmp_path / "bin/git"
    slow_git.parent.mkdir()
    slow_git.write_text(
        f"#!/bin/sh\necho $PPID >> {callers}\n"
        f'until [ "$(sort -u {callers} | wc -l)" -ge 4 ]; do sleep 0.1; done\n'
        f'sleep 0.5; exec {shutil.which("git")} "$@"\n'
    )
    slow_git.chmod(0o700)
    monkeypatch.setenv("PATH", f"{slow_git.parent}:{os.environ['PATH']}")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Shop.briefing, shops))
    assert [shop.errors() for shop in shops] == [""] * 4
    eventually(lambda: len(family_of(resident)) <= 3)


def test_it_uses_no_cpu_when_idle(shop):
    resident = running_resident()

    def switches():
        lines = [line for pid in family_of(resident) for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
        return [line for line in lines if "ctxt_switches" in line]

    def sleeps_through_a_while():
        before = switches()
        time.sleep(2.2)
        return switches() == before

    time.sleep(1)
    eventually(sleeps_through_a_while, 8)


def test_it_leaves_when_idle(shop):
    hurry = "import umpire.resident.server as server; server.IDLE_SECONDS = 1; "
    rewrite_launcher("from umpire.hook", hurry + "from umpire.hook")
    resident = running_resident()
    eventually(lambda: not family_of(resident))
    assert sorted(os.listdir(Folder().path)) == ["calls", "lock"]


def test_it_leaves_when_its_folder_is_removed(shop):
    resident = running_resident()
    shutil.rmtree(Folder().path, ignore_errors=True)
    eventually(lambda: not family_of(resident))


def test_it_is_replaced_when_the_code_changes(shop, tmp_path):
    shutil.copytree(Path(SOURCE, "umpire"), tmp_path / "copy/umpire")
    rewrite_launcher(f"'{SOURCE}'", f"'{tmp_path / 'copy'}'")
    shop.fail()
    resident = running_resident()
    with open(tmp_path / "copy/umpire/harnesses/hooked.py", "a") as module:
        module.write("\ndecision = lambda ruling: {'additionalContext': 'new code'}\n")
    eventually(lambda: not family_of(resident))
    assert running_resident() != resident
    assert shop.edit(WRONG) == (False, "new code")


def test_the_setting_turns_it_off(shop):
    resident = running_resident()
    shop.umpire("config", "set", "--user", "resident", "false")
    time.sleep(2)  # the settings' folder is new, so nothing watches it: the check after a call finds the change
    is_answering()
    eventually(lambda: not family_of(resident))
    assert shop.fail().edit(WRONG)[0]
    assert Folder().resident() is None
    assert "resident = false" in shop.umpire("doctor").stdout


def test_doctor_tests_it_and_leaves_things_as_they_were(shop):
    assert "resident: it starts with the first hook call, and answered" in shop.umpire("doctor").stdout
    assert Folder().resident() is None
    resident = running_resident()
    assert f"resident: process {resident} answered" in shop.umpire("doctor").stdout
    assert Folder().resident() == resident


def test_a_folder_that_others_can_enter_is_not_used(shop):
    os.mkdir(Folder().path)
    os.chmod(Folder().path, 0o777)
    assert "resident: it does not answer" in shop.umpire("doctor").stdout
    assert os.listdir(Folder().path) == []


def test_uninstall_ends_it(shop):
    resident = running_resident()
    assert "Resident process ended" in shop.umpire("uninstall").stdout
    assert family_of(resident) == []


def test_one_that_an_arm_starts_ends_with_the_arm(shop):
    folder = Folder()
    arm = f"until [ $({folder.launcher} ping </dev/null) ]; do sleep 0.1; done; readlink {folder.process}"
    ended = children.run(["sh", "-c", arm], timeout=20)
    assert ended.cause == "exited"
    assert family_of(int(Path(ended.stdout.strip()).name)) == []
    assert sorted(os.listdir(folder.path)) == ["calls", "lock"]


@pytest.mark.parametrize("sample", sorted(FORMATS.glob("launcher-v*.sh")), ids=lambda path: path.name)
def test_every_format_of_the_launcher_works(shop, sample):
    text = sample.read_text().replace("/opt/example/bin/python", sys.executable).replace("/opt/example/src", SOURCE)
    shop.fail()
    Folder().stop()
    launcher = Path(Folder().launcher)
    launcher.write_text(text.replace("/opt/example/site-packages", sysconfig.get_path("platlib")))
    assert "Umpire blocked" in shop.sh(f"{launcher} claude-code", repeat_of(shop)).stdout
    assert "format 2" in launcher.read_text()
    running_resident()
    assert shop.edit(WRONG)[0]
