import json
import re
import signal
import subprocess
import sys

from tests.support.shop import BIN, BUG, CHECK, WRONG, code


def test_check_records_without_hooks_and_keeps_the_exit_code(shop):
    (shop.root / "calc.py").write_text(code(WRONG))
    done = shop.installed("check", "--", *CHECK.split(), code=1)
    assert "AssertionError: 6 != 5" in done.stderr and "failed. It is remembered as a dead end" in done.stderr
    (shop.root / "calc.py").write_text(code(BUG))
    denied, told = shop.edit(WRONG)
    assert denied and "umpire check" in told


def test_check_takes_any_command_for_a_check_and_keeps_its_streams_apart(shop):
    (shop.root / "calc.py").write_text(code(WRONG))
    script = "import sys; print('out --help'); print('Error: wrong', file=sys.stderr); sys.exit(7)"
    done = shop.installed("check", "--", sys.executable, "-c", script, code=7)
    assert done.stdout == "out --help\n" and done.stderr.startswith("Error: wrong\n")
    assert [each["error"] for each in shop.json("log")["attempts"]] == ["Error: wrong"]


def test_a_line_of_one_stream_is_not_split_by_the_other(shop):
    (shop.root / "calc.py").write_text(code(WRONG))
    script = "printf 'Error: '; sleep 0.2; echo loading >&2; sleep 0.2; printf wrong; exit 1"
    shop.installed("check", "--", "sh", "-c", script, code=1)
    assert [each["error"] for each in shop.json("log")["attempts"]] == ["Error: wrong"]


def test_check_under_hooks_counts_once(shop):
    shop.edit(WRONG)
    shop.run(f"umpire check -- {CHECK}")
    assert shop.json("stats")["checks"] == {"fail": 1}


def test_check_streams_and_passes_a_signal_on(shop):
    argv = [BIN / "umpire", "check", "--", sys.executable, "-uc", "import time; print('started'); time.sleep(60)"]
    with subprocess.Popen(argv, cwd=shop.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as running:
        assert running.stdout.readline() == b"started\n"
        running.send_signal(signal.SIGTERM)
        assert running.wait(30) == 143
    assert shop.json("stats")["checks"] == {"inconclusive": 1}


def test_check_of_a_missing_program(shop):
    assert "`no-such-runner` cannot be run" in shop.installed("check", "--", "no-such-runner", code=127).stderr


def test_explain(shop):
    output = shop.sh(CHECK).stderr

    def explain(command, *options):
        return shop.umpire("explain", "--command", command, "--exit-code", "0", *options, given=output).stdout

    call = json.loads(explain(f"{CHECK} 2>&1 | tail -20", "--json"))
    assert (call["verdict"], call["failed"]) == ("fail", ["test_calc.Add.test_add"])
    assert f"signature {call['signature']}" in explain(f"{CHECK} || true")
    call = json.loads(explain("cat test.log", "--json"))
    assert (call["verdict"], call["failed"], call["signature"]) == ("not_a_check", [], None)


def test_audit_lists_pushed_and_unpushed_apart(shop):
    commit = "git commit -q --allow-empty -m {} -m 'Claude-Session: https://claude.ai/code/session_01Ab'"
    assert shop.umpire("audit").stdout == "No commit breaks the policy.\n"
    shop.sh(f"{commit.format('old')} && git update-ref refs/remotes/origin/main HEAD && {commit.format('new')}")
    found = shop.json("audit", code=1)
    assert [[each["subject"] for each in found[name]] for name in ("pushed", "unpushed")] == [["old"], ["new"]]
    assert "1 unpushed commit" in shop.umpire("audit", "HEAD~..HEAD", code=1).stdout


def test_the_demo_plays_the_whole_loop_and_leaves_nothing(shop, home):
    before = sorted(home.rglob("*"))
    shown = shop.umpire("demo").stdout
    story = ["already failing", "23.1 != 44.0", "Blocked", "is now skipped", "Sent back", "✓ OK"]
    assert re.search(".*".join(story), " ".join(shown.replace("│", "").split()))
    assert sorted(home.rglob("*")) == before


def test_check_gives_a_script_one_verdict(shop):
    assert shop.installed("check", "--", "sh", "-c", "echo 1; sleep 0; echo 2").stdout == "1\n2\n"
    assert shop.json("stats")["checks"] == {"pass": 1}


def test_check_ends_when_its_reader_does(shop):
    assert shop.sh("umpire check -- yes | head -1").stdout == "y\n"
