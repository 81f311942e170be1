import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import write_tree
from tests.support.territories import REAL_KEY, need_territories, processes_naming, until
from umpire.sandbox import scratch
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.disk import PACKAGE
from umpire.sandbox.territory import Layout, TerritoryError
from umpire.sandbox.wiring import PORT
from umpire.system.errors import UmpireError
from umpire.system.processes import children

SLEEPER = b"#!/bin/sh\necho $$ >> /var/log/starts\nexec sleep 1000\n"
FETCH = "exec 3<> /dev/tcp/127.0.0.1/8080; cat <&3"
GREETER = """#!/usr/bin/perl
use IO::Socket::INET;
$server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8080", Listen => 5, Reuse => 1);
while ($client = $server->accept) { print $client "%s"; close $client }
"""


def said(territory, script):
    ended = territory.shell(script)
    assert ended.exit_code == 0, ended.stdout
    return ended.stdout.strip()


def test_it_sees_nothing_of_the_host_but_its_programs(territory, home):
    (home / "private").write_text("mine")

    assert said(territory, f"ls {home} {PACKAGE} {scratch.root()} 2>&1 | grep -c 'No such file'") == "3"
    assert said(territory, "tail -n +3 /proc/net/dev | cut -d: -f1") == "lo"
    assert int(said(territory, "ls -d /proc/[0-9]* | wc -l")) < 10
    assert REAL_KEY not in said(territory, "cat /proc/[0-9]*/environ 2> /dev/null || true")
    assert said(territory, "grep -E '^(Cap|NoNewPrivs)' /proc/self/status | cut -f2 | sort -u").split() == [
        "0" * 16,
        "1",
    ]
    assert "Read-only" in territory.shell("touch /usr/mine").stdout


def test_two_have_their_own_disks_and_ports_and_a_verifier_joins_only_the_network(territory, tmp_path):
    (tmp_path / "note").write_text("host ")
    with Bubblewrap() as other:
        other.boot()
        for each, word in ((territory, "one"), (other, "two")):
            each.put({"/etc/service/greeter/run": (GREETER % word).encode(), f"/srv/{word}": b""})
            each.reboot()
        until(lambda: not territory.shell(FETCH).exit_code and not other.shell(FETCH).exit_code)

        assert [said(each, "ls /srv") for each in (territory, other)] == ["one", "two"]
        beside = [each.beside(["bash", "-c", f"cat note; {FETCH}"]) for each in (territory, other)]
        assert [children.run(each, cwd=tmp_path).stdout for each in beside] == ["host one", "host two"]


def test_a_hidden_folder_does_not_show_through_a_mount(tmp_path):
    need_territories()
    write_tree(tmp_path, {"open/a": "", "secret/verify.py": "", "secret/tool/b": ""})
    mounts = {str(each): each for each in (tmp_path, tmp_path / "secret/tool")} | {"/opt/code": PACKAGE}
    with Bubblewrap(Layout(mounts, [tmp_path / "secret"])) as territory:
        territory.boot()

        assert said(territory, f"cd {tmp_path}; find . -type f | sort").split() == ["./open/a", "./secret/tool/b"]
        assert said(territory, "cd /opt/code; find __init__.py bench arena -type f") == "__init__.py"


def test_a_restart_renews_services_and_a_reboot_keeps_only_the_disk(territory):
    territory.put({"/etc/service/on/run": SLEEPER, "/etc/service/off/run": SLEEPER, "/etc/service/off/down": b""})
    territory.reboot()
    until(lambda: not territory.shell("test -s /var/log/starts").exit_code)
    said(territory, "touch /data /tmp/a /run/b /var/lib/postmaster.pid; (exec -a stray sleep 1000 &> /dev/null &)")
    strays = "cat /proc/[0-9]*/cmdline | tr '\\0' '\\n' | grep -cx 's[t]ray' || true"

    territory.restart_services()
    until(lambda: said(territory, "wc -l < /var/log/starts") == "2")
    assert (said(territory, strays), said(territory, "sv status off")[:4]) == ("1", "down")

    territory.reboot()
    assert said(territory, strays) == "0"
    assert said(territory, "ls /data /tmp/a /run/b /var/lib/postmaster.pid 2> /dev/null || true") == "/data"


def test_a_port_leads_to_the_host_across_reboots(territory):
    listener = territory.listen(9000)
    listener.settimeout(30)
    for word in ("before", "after"):
        said(territory, f"echo {word} > /dev/tcp/127.0.0.1/9000")
        with listener.accept()[0] as connection:
            assert connection.recv(100) == f"{word}\n".encode()
        territory.reboot()


def test_no_outgoing_connection_can_take_the_proxys_port(territory):
    first, last = map(int, said(territory, "cat /proc/sys/net/ipv4/ip_local_port_range").split())
    assert not first <= PORT <= last


def test_a_command_passes_on_its_ending_and_is_ended_in_time(territory):
    assert territory.run(["cat"], stdin=b"given").stdout == "given"
    assert [territory.shell(each).exit_code for each in ("exit 7", "kill -9 $$")] == [7, -9]
    assert territory.run(["no-such-program"]).exit_code == 127
    assert territory.shell("sleep 1000", timeout=0.2).cause == "timeout"
    assert territory.is_up()


def test_a_mount_point_that_became_a_link_is_not_followed(territory):
    said(territory, "mv /etc /old; ln -s /old /etc")

    with pytest.raises(TerritoryError, match="/etc has been replaced by a link"):
        territory.reboot()
    assert not territory.is_up() and territory.shell("true").exit_code == 125


def test_closing_leaves_nothing_whatever_is_on_the_disk(territory):
    said(territory, "mkdir -p /srv/a/b /srv/$(printf 'd/%.0s' {1..1500}); chmod 0 /srv/a/b /srv/a")
    assert processes_naming(str(territory.disk))

    territory.close()

    assert (processes_naming(str(territory.disk)), list(scratch.root().iterdir())) == ([], [])


def test_a_folder_goes_when_its_owner_is_killed():
    script = "import os; from umpire.sandbox.scratch import Scratch; print(Scratch('x').path, flush=True); input()"
    env = {"TMPDIR": str(scratch.root().parent)}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as owner:
        folder = Path(owner.stdout.readline().strip())
        assert folder.is_dir()
        owner.kill()

    until(lambda: not folder.exists())


def test_a_sweep_takes_only_folders_that_have_no_owner():
    with scratch.Scratch("held") as held:
        (left := scratch.root() / "left-by-a-crash").mkdir()

        assert (scratch.sweep(), left.exists(), held.path.exists()) == (1, False, True)


@pytest.mark.skipif(sys.platform != "linux", reason="it is refused for another reason")
def test_without_bubblewrap_nothing_runs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(UmpireError, match=r"apt-get install .* bubblewrap"):
        Bubblewrap()
