"""Real virtual machines. Their image is built once from Debian's packages, and kept in .tools."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command_line import umpire
from tests.support.files import write_tree
from tests.support.model import Call, Model
from tests.support.programs import TOOLS, missing
from tests.support.territories import KEY_VARIABLE, REAL_KEY, need_territories, processes_naming, trials_in, until
from umpire.bench import kit
from umpire.bench.scenario import SHIPPED, Scenario
from umpire.sandbox import host
from umpire.sandbox.backends import Backend
from umpire.sandbox.territory import Layout, Machine
from umpire.sandbox.vm import image as images
from umpire.system.home import state_folder
from umpire.system.locks import locked
from umpire.system.processes import children

QEMU = "--territory", "qemu"
GREETER = b"""#!/usr/bin/perl
use IO::Socket::INET;
$server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8080", Listen => 5, Reuse => 1);
while ($client = $server->accept) { print $client "hello ", $client->peerhost; close $client }
"""


@pytest.fixture
def image(monkeypatch):
    """Its SHA-256. It has no nginx, Redis or PostgreSQL, which would double the time to build it."""
    need_territories()
    if packages := host.missing(host.MACHINE_NEEDS | images.BUILDERS):
        missing(", ".join(packages))
    (kept := TOOLS / "images").mkdir(parents=True, exist_ok=True)
    Path(state_folder()).mkdir(parents=True)
    Path(state_folder(), "images").symlink_to(kept)
    with monkeypatch.context() as patch, locked(TOOLS / "images.lock"):
        patch.setattr(kit, "KITS", {"python": kit.KITS["python"]})
        return json.loads(umpire("bench", "image", "--json").stdout)["sha256"]


def said(territory, script):
    ended = territory.shell(script)
    assert ended.exit_code == 0, ended.stdout
    return ended.stdout.strip()


def fetch(territory, port):
    return children.run(territory.beside(["bash", "-c", f"cat < /dev/tcp/127.0.0.1/{port}"]), merge=True).stdout


def test_a_machine_is_its_own_and_a_reboot_cuts_its_power(image, tmp_path):
    write_tree(tmp_path / "é shown", {"open": "a", "secret/answer": "b"})
    size = Machine(memory_mb=512, disk_mb=64, cpus=2, processes=100, volumes={"/data": 8})
    layout = Layout({"/usr/lib/tool": tmp_path / "é shown"}, [tmp_path / "é shown/secret"], machine=size)
    with Backend(image=image).territory(layout) as machine:
        listener = machine.listen(9000)
        listener.settimeout(60)
        machine.boot()

        assert said(machine, "uname -r") != os.uname().release
        assert said(machine, "id -un; nproc; ulimit -u").split() == ["operator", "2", "100"]
        assert 400 < int(said(machine, "free -m | awk '/Mem/ { print $2 }'")) <= 512
        assert "No space" in machine.shell("head -c 9M /dev/zero > /data/big").stdout
        assert int(said(machine, "df -m --output=size / | tail -1")) <= 64
        assert said(machine, "find /usr/lib/tool -type f; ip route show default") == "/usr/lib/tool/open"
        assert "Read-only" in machine.shell("touch /usr/mine").stdout
        assert "Read-only" in machine.shell("echo c > /usr/lib/tool/open").stdout
        assert REAL_KEY not in said(machine, "cat /proc/[0-9]*/environ 2> /dev/null || true")

        assert machine.run(["wc", "-c"], stdin=b"x" * 300_000).stdout == "300000\n"
        apart = children.run(machine.inside(["sh", "-c", "echo $A; echo b >&2; exit 7"]), env=machine.env | {"A": "é"})
        assert (apart.stdout, apart.stderr, apart.exit_code) == ("é\n", "b\n", 7)
        assert [machine.shell(script).exit_code for script in ("kill -9 $$", "no-such-program")] == [-9, 127]
        assert machine.shell("sleep 1001 & sleep 1001", timeout=2).cause == "timeout"
        until(lambda: machine.shell("pgrep -f 'sleep 100[1]'").exit_code == 1)

        machine.put({"/etc/service/greeter/run": GREETER})
        machine.sync()
        said(machine, "echo kept > /srv/synced; sync /srv/synced; echo lost > /srv/unsynced")
        with children.Process(machine.inside(["sh", "-c", "echo up; sleep 1000"]), env=machine.env) as working:
            until(lambda: working.stdout.text())
            machine.reboot()
            assert working.wait(timeout=60).exit_code == -9

        assert said(machine, "cat /srv/*") == "kept"
        until(lambda: fetch(machine, 8080) == "hello 127.0.0.1")
        assert "refused" in fetch(machine, 8081)
        said(machine, "echo out > /dev/tcp/127.0.0.1/9000")
        with listener.accept()[0] as connection:
            assert connection.recv(100) == b"out\n"

        machine.shell("pkill runsvdir")
        until(lambda: not machine.is_up())
        assert machine.shell("true").exit_code == 125


def test_the_evidence_names_the_image(image, switch, tmp_path):
    verifier = '[ "$UMPIRE_STAGE" != broken ] || echo "FAIL: it is off"'
    folder = switch({"scenario.toml": 'title = "x"\nstages = ["immediate"]', "verify.sh": verifier})

    umpire("bench", "run", folder, *QEMU, "--arm", "oracle", "--attempts", 1, "--out", tmp_path / "m")

    (trial,) = trials_in(tmp_path / "m")
    assert (trial.status, trial.territory, trial.image) == ("passed", "qemu", image)
    assert trial.scenario_version == f"{Scenario(folder).version}-vm"
    assert image in umpire("evidence", "export").stdout


@pytest.mark.thorough
def test_an_agent_mends_lost_writes(image, tmp_path):
    scenario = Scenario(SHIPPED / "lost-writes")
    variant = scenario.variant("7", 1)
    repair = scenario.drawn(variant, tmp_path).oracle
    with Model([Call("Bash", {"command": repair}), "Repaired."]) as model:
        arm = f"umpire:chat:m,base_url={model.url}/v1,api_key_env={KEY_VARIABLE}"
        umpire(
            "bench", "run", "lost-writes", *QEMU, "--arm", arm, "--attempts", 1, "--seed", 7, "--out", tmp_path / "m"
        )

    (trial,) = trials_in(tmp_path / "m")
    assert (trial.status, trial.message) == ("passed", "")
    assert (trial.image, trial.seed, trial.variant) == (image, "7", variant)


def test_sigkill_leaves_no_machine_and_no_disk(image, switch, disks):
    def machines():
        return [pid for pid in processes_naming("qemu-system-x86_64\0") if is_ours(pid)]

    def is_ours(pid):
        try:
            return str(disks) in Path(f"/proc/{pid}/mountinfo").read_text()
        except OSError:
            return False

    with subprocess.Popen([sys.executable, "-m", "umpire", "bench", "validate", switch(), *QEMU]) as process:
        try:
            until(machines)
            assert list(disks.glob("*/territory-*/disk/vdb"))
        finally:
            process.kill()
    until(lambda: not machines() and not list(disks.glob("*/*")))


def test_a_package_that_the_image_lacks_is_named(image):
    refused = umpire("bench", "validate", "redis-poison-job", *QEMU, code=2)

    assert "umpire bench image --include redis-server" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["bench", "validate", "full-disk"], "full-disk needs a virtual machine. Add `--territory qemu`."),
        (["bench", "image", "--include", "jq; rm"], "not the name of a Debian package"),
        (["bench", "run", "--arm", "nop", *QEMU], "qemu-system-x86, mmdebstrap. On Debian or Ubuntu, run: sudo apt"),
        (["arena", "validate", *QEMU], "qemu-system-x86"),
        (["season", "demo", *QEMU], "qemu-system-x86"),
    ],
)
def test_what_is_missing_is_named(monkeypatch, arguments, words):
    monkeypatch.setattr(host, "locate", lambda program: not program.startswith(("qemu", "mmdebstrap")))

    assert words in umpire(*arguments, code=2).stderr


def test_an_image_that_is_absent_or_changed_is_refused(monkeypatch):
    monkeypatch.setattr(host, "require_machines", lambda *_: None)
    assert (
        "Build it, which takes a few minutes: umpire bench image" in umpire("bench", "validate", *QEMU, code=2).stderr
    )

    write_tree(Path(state_folder(), "images"), {f"{'0' * 64}/kernel": "another"})
    Path(state_folder(), "images/current").symlink_to("0" * 64)
    assert "has changed" in umpire("bench", "validate", *QEMU, code=2).stderr
