"""The files that list tasks, and the sharing of one cost limit among them."""

import random

import pytest

from umpire.run.records import Task
from umpire.run.tasks.allowance import share
from umpire.run.tasks.reading import read_tasks
from umpire.system.errors import UmpireError

FILES = {
    "night.toml": (
        'check = "make"\n[[task]]\nprompt = "Fix é."\ncheck = "pytest -q"\n'
        '[[task]]\nprompt = """\nTwo\n- [ ] lines\n"""\n'
    ),
    "night.jsonl": '{"prompt": "Fix é.", "check": "pytest -q"}\n\n"Two\\n- [ ] lines"\n',
    "night.md": (
        "# Tonight\n\n- [ ] Fix é.\n  check: `pytest -q`\n- [x] Done\n  - [ ] with it\n- A remark\n\n"
        "```\n- [ ] an example\n```\n\n1. [ ] Two\n   - [ ] lines\n"
    ),
}


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return [item.task for item in read_tasks(tmp_path / name, Task(prompt="", check="make"))]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_form_gives_the_same_tasks(tmp_path, name, encoding, line_end):
    tasks = read(tmp_path, name, FILES[name].replace("\n", line_end), encoding)
    assert [(task.prompt, task.check) for task in tasks] == [("Fix é.", "pytest -q"), ("Two\n- [ ] lines", "make")]


def test_a_task_may_set_its_own_options(tmp_path):
    text = '[[tasks]]\nid = 7\ntask = "x"\narm = "codex"\ncheck = ["a", "b"]\n'
    text += 'timeout = "2m"\nmax_cost = 1\nallow_failing = true'
    [task] = read(tmp_path, "a.toml", text)
    assert (task.arms, task.check, task.timeout_s, task.max_cost) == (("codex",), "(a) && (b)", 120, 1)
    assert task.allow_failing and task.worktree


def test_a_key_outlasts_edits_around_its_task(tmp_path):
    first = {task.prompt: task.key for task in read(tmp_path, "a.md", "- [ ] one\n- [ ] two\n")}
    keys = [task.key for task in read(tmp_path, "a.md", "- [ ] new\n- [ ] two\n- [x] one\n- [ ] two\n")]
    assert keys[1] == first["two"] and len({*keys, *first.values()}) == 4


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "a.toml",
            '[[task]]\nprompt = "x"\nchek = "y"',
            "a.toml:3: task[1].chek: there is no such key. Did you mean `check`?",
        ),
        ("a.toml", '[[task]]\ncheck = "y"', "prompt"),
        ("a.toml", "", "has no task"),
        ("a.jsonl", '"x"\n{"prompt": ', "a.jsonl:2: this is not JSON"),
        ("a.jsonl", '{"prompt": " "}', "a.jsonl:1: prompt: it is empty"),
        ("a.jsonl", '{"prompt": "x", "timeout": "soon"}', "such as 90"),
        ("a.jsonl", "[1]", "a.jsonl:1"),
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.md", "- one\n- two", "has no task"),
        ("a.md", "- [x] one", "ticked"),
        ("a.md", "\n- [ ]\n", "a.md:2"),
        ("a.md", "- [ ] x\n" * 5001, "the most is 5,000"),
        ("a.md", "x" * 2**21, "over 1 MiB"),
        ("a.yaml", "- x", "must end in"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_the_place_and_the_fix(tmp_path, name, text, said):
    with pytest.raises(UmpireError) as refusal:
        read(tmp_path, name, text)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("left", "free_jobs", "costs", "others_run", "expected"),
    [
        (8, 4, [], False, 2),
        (8, 4, [1.5], False, 3),
        (2, 4, [1.5], True, None),
        (2, 4, [1.5], False, 2),
        (0, 1, [], False, None),
    ],
)
def test_a_tasks_share(left, free_jobs, costs, others_run, expected):
    assert share(left, free_jobs, costs, others_run=others_run) == expected


def test_the_shares_never_add_up_to_more_than_there_is():
    draw = random.Random(1)
    for _ in range(200):
        left, costs = draw.uniform(0, 10), [draw.uniform(0, 3) for _ in range(draw.randrange(3))]
        for at, free_jobs in enumerate(range(draw.randint(1, 8), 0, -1)):
            left -= share(left, free_jobs, costs, others_run=at > 0) or 0
        assert left >= -1e-9


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("- [] a\n- [\xa0] b\n".encode(), ["a", "b"]),
        (b"- [ ] a\n\n```\n-[ ] an example\n```\n\n- [](link)\n", ["a"]),
        (b"- [ ] a\n\n-[ ] b\n", "tasks.md:3: this box is in no list"),
        (b"> - [ ] a\n", "tasks.md:1: this box is in no list"),
        ("- [ ] café\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_no_open_box_is_passed_over_or_misread(tmp_path, data, expected):
    (file := tmp_path / "tasks.md").write_bytes(data)
    if isinstance(expected, str):
        with pytest.raises(UmpireError, match=expected):
            read_tasks(file, Task(prompt=""))
    else:
        assert [item.task.prompt for item in read_tasks(file, Task(prompt=""))] == expected
