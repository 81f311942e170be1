"""`classify`, as a process."""

import json
import subprocess
import sys

import pytest

THROTTLED = json.dumps({"status": 429, "headers": {"Retry-After": "20"}, "body": {"error": {"message": "Slow down"}}})


def classify(text, *options):
    command = [sys.executable, "-m", "umpire", "classify", *options]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)


def test_plain_output():
    assert classify(THROTTLED).stdout == (
        "kind: rate_limited\nretry_after_s: 20\nretry: yes\ncounts_as: unavailable\n"
        "exit_code: 10\nhttp_status: 429\nmessage: Slow down\n"
    )


@pytest.mark.parametrize(
    ("text", "kind", "wait"),
    [
        (THROTTLED, "rate_limited", 20),
        ('{"status": 0}', "network", None),
        ('{"status": 200, "body": "{}"}', None, None),
    ],
)
def test_json_output(text, kind, wait):
    done = classify(text, "--json")
    fields = json.loads(done.stdout)
    assert (done.returncode, fields["kind"], fields["retry_after_s"]) == (0, kind, wait)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "nothing on stdin"),
        ("{", "not JSON"),
        ("[]", "neither `status` nor `body`"),
        ('{"status_code": 429, "body": "x"}', "has `status_code` and no `status`"),
        ('{"status": true}', "`status` must be"),
        ('{"status": 429, "headers": "x"}', "`headers` must be"),
    ],
)
def test_bad_input_is_refused(text, cause):
    done = classify(text)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
