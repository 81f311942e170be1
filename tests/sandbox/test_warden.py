import pytest

from tests.support.territories import need_territories, until
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.territory import Layout, Machine
from umpire.sandbox.warden import Usage, excess, victims

MB = 1024 * 1024
SMALL = Machine(memory_mb=64, disk_mb=16, processes=32)
KEEP_WRITING = "for _ in {1..100}; do head -c 5M /dev/zero; sleep 0.1; done"


@pytest.mark.parametrize(
    ("usage", "words", "killed"),
    [
        (Usage(32, {"2": 60 * MB}, 4 * MB, 16 * MB), None, []),
        (Usage(33, {}, 0, 0), "32 processes", []),
        (Usage(1, {}, 0, 17 * MB), "16 MB to its disk", []),
        (Usage(1, {}, 65 * MB, 0), "64 MB of memory", []),
        (Usage(3, {"2": 10 * MB, "3": 50 * MB, "4": 20 * MB}, 0, 0), None, ["3"]),
        (Usage(3, {"2": 10 * MB, "3": 50 * MB, "4": 20 * MB}, 40 * MB, 0), None, ["3", "4"]),
    ],
)
def test_what_an_excess_leads_to(usage, words, killed):
    reason = excess(usage, SMALL)

    assert (words in reason if words else reason is None) and victims(usage, SMALL) == killed


@pytest.fixture
def small():
    need_territories()
    with Bubblewrap(Layout(machine=SMALL)) as territory:
        territory.boot()
        yield territory


@pytest.mark.parametrize(
    "hoard",
    [
        "kept = b'x' * 80_000_000",
        "kept = mmap.mmap(-1, 80_000_000)\nfor _ in range(80): kept.write(b'x' * 1_000_000)",
        "os.posix_fallocate(os.memfd_create('kept'), 0, 80_000_000)",
    ],
    ids=["private", "shared", "memfd"],
)
def test_a_process_that_outgrows_the_memory_is_killed_alone(small, hoard):
    assert small.run(["python3", "-c", f"import mmap, os, signal\n{hoard}\nsignal.pause()"]).exit_code == -9
    assert small.is_up()


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("for _ in {1..40}; do sleep 1000 & done", "processes"),
        ("head -c 40M /dev/zero | tee /tmp/a > /dev/shm/b", "memory"),
        ("for n in {1..100}; do head -c 5M /dev/zero > /srv/$n; sleep 0.1; done", "disk"),
        (f"exec > /srv/log; rm /srv/log; {KEEP_WRITING}", "disk"),
        (f"mkdir /srv/shut; exec > /srv/shut/log; chmod 0 /srv/shut; {KEEP_WRITING}", "disk"),
    ],
)
def test_a_territory_that_passes_a_limit_is_halted(small, script, words):
    small.shell(script)

    until(lambda: not small.is_up())
    assert words in small.excess
