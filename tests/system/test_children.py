import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.system.processes import children
from umpire.system.processes.capture import Capture
from umpire.system.processes.children import Process

# It leaves a child in its group, one in a new session that ignores SIGTERM, and one whose parent has gone.
LITTER = """
sleep 60 & echo $!
setsid sh -c 'trap "" TERM; echo $$; exec sleep 60' &
(setsid sleep 60 & echo $!)
"""


def alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def test_the_program_gets_exactly_its_input_folder_and_variables(tmp_path):
    (folder := tmp_path / "é x").mkdir()
    ended = children.run(["sh", "-c", "pwd; cat; echo no >&2; exit 3"], cwd=folder, stdin=b"in")
    assert ended == children.Ended(3, "exited", f"{folder}\nin", "no\n")
    assert children.run(["env"], env={"A": "é"}).stdout == "A=é\n"
    assert children.run(["cat"]).stdout == ""


def test_a_program_that_cannot_start_is_an_error(tmp_path):
    (tmp_path / "plain").write_text("")
    for argv, error in (
        (["no-such-program"], FileNotFoundError),
        (["./plain"], PermissionError),
        (["sh", "\0"], OSError),
    ):
        with pytest.raises(error):
            Process(argv, cwd=tmp_path)


def test_a_broken_pipe_ends_a_writer_as_in_a_shell():
    assert children.run(["sh", "-c", "yes | head -1"], timeout=20) == children.Ended(0, "exited", "y\n", "")


@pytest.mark.parametrize(("limit", "cause"), [({"timeout": 0.2}, "timeout"), ({"idle": 0.2}, "idle")])
def test_a_deadline_ends_it(limit, cause):
    with Process(["sleep", "60"]) as process:
        assert process.wait(**limit) == children.Ended(-signal.SIGTERM, cause, "", "")


def test_an_event_ends_it():
    (stop := threading.Event()).set()
    assert children.run(["sleep", "60"], stop=stop).cause == "stopped"


def test_what_it_leaves_behind_lives_until_the_end_and_no_longer():
    pids = []
    with Process(["sh", "-c", LITTER], on_line=pids.append) as process:
        assert process.wait().exit_code == 0
        assert eventually(lambda: len(pids) == 3)
        assert process.lingers and all(map(alive, pids))
    assert not any(map(alive, pids))


def test_nothing_outlives_a_parent_that_is_killed():
    code = (
        "import sys; from umpire.system.processes.children import Process; Process(sys.argv[1:], on_line=print).wait()"
    )
    with subprocess.Popen([sys.executable, "-u", "-c", code, "sh", "-c", LITTER + "wait"], stdout=-1) as parent:
        pids = [int(parent.stdout.readline()) for _ in range(3)]
        os.kill(parent.pid, signal.SIGKILL)
    assert eventually(lambda: not any(map(alive, pids)))


def test_lines_arrive_whole_while_the_capture_stays_bounded():
    lines = []
    with Process(["sh", "-c", "seq 100000; printf 'a\\r\\nend'"], keep=6, on_line=lines.append) as process:
        ended = process.wait()
    assert lines == [*map(str, range(1, 100001)), "a", "end"]
    assert ended.cut and ended.stdout == "1\n2\n3\n\n[588,889 bytes left out]\na\r\nend"


def test_a_callback_may_stop_it_or_fail():
    with Process(["sh", "-c", "read x; echo $x; sleep 60"], talk=True, on_line=lambda _: process.stop()) as process:
        process.send(b"go\n")
        assert process.wait().cause == "stopped"
    with Process(["sh", "-c", "echo x; sleep 60"], on_line=int) as process, pytest.raises(ValueError):
        process.wait()


@given(st.lists(st.text("abc", max_size=9)), st.integers(1, 12))
def test_a_capture_is_the_two_ends_however_it_is_fed(pieces, keep):
    capture, whole = Capture(keep), "".join(pieces)
    for piece in pieces:
        capture.add(piece.encode())
    gap = len(whole) - 2 * keep
    assert capture.text() == (f"{whole[:keep]}\n[{gap} bytes left out]\n{whole[-keep:]}" if gap > 0 else whole)


def test_input_that_a_program_never_read_does_not_reach_the_next(monkeypatch):
    is_late, next_has_started, was_written = threading.Event(), threading.Event(), threading.Event()
    write = os.write

    def write_late(pipe, data):
        if data != b"for the first":
            return write(pipe, data)
        is_late.set()
        next_has_started.wait()
        try:
            return write(pipe, data)
        finally:
            was_written.set()

    monkeypatch.setattr(os, "write", write_late)
    with Process(["true"], stdin=b"for the first") as first:
        is_late.wait()
        first.wait()
    with Process(["head", "-n", "1"], talk=True) as second:
        next_has_started.set()
        was_written.wait()
        second.send(b"for the second\n")
        assert second.wait().stdout == "for the second\n"
