import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.changes.patches import PatchError
from umpire.changes.patches.answers import edits_in

FILES = {"a b.py": "one\ntwo\nthree", "c.py": "x\ny\nx\n", "d.md": "```\nold\n```\n"}
HEAD = "--- a/a b.py\n+++ b/a b.py\n"
BLOCK = "<<<<<<< SEARCH\ntwo\n=======\n2\n>>>>>>> REPLACE"


@pytest.mark.parametrize(
    "answer",
    [
        f"Try:\n{HEAD}@@ -1,2 +1,2 @@\n one\n-two\n+2\n\nThat is all.",
        f"```diff\n{HEAD}@@ -40,9 +40,7 @@\n one\n-two\n+2\n three\n\n```\n- a bullet",
        f"~~~\n{HEAD}@@ ... @@\n-two\n+2\n~~~".replace("\n", "\r\n"),
        f"1. Do this:\n\n```diff\n{HEAD}@@\n-two\n+2\n```".replace("\n", "\n   "),
        f"a b.py\n```python\n{BLOCK}\n```",
        f"In `a b.py`, change:\n\n{BLOCK}",
        f"### File: **a b.py**\n{BLOCK}",
        f"```patch\na b.py\n{BLOCK}\n```",
        f"```diff\n{HEAD} one\n-two\n+2\n```",
        f"```diff\n{HEAD}@@ -1,2 +1,2 @@\none\n-two\n+2\n```",
        f"<think>\n```diff\n{HEAD}@@\n-two\n+II\n```\nNo.</think>\n```diff\n{HEAD}@@\n-two\n+2\n```",
        f"```sh\ngit apply <<'EOF'\n{HEAD}@@ -2 +2 @@\n-two\n+2\nEOF\n```",
        "a b.py\n------- SEARCH\ntwo\n=======\n2\n+++++++ REPLACE",
        'Edits:\n```json\n[\n {"file": "a b.py", "old": "two", "new": "2"}\n]\n```',
        '{"edits": [{"path": "a b.py", "content": "one\\n2\\nthree"}]}',
    ],
)
def test_one_edit_in_the_ways_that_models_write_it(answer):
    assert edits_in(answer, FILES.get).files == {"a b.py": "one\n2\nthree"}


@pytest.mark.parametrize("between", ["...", "two", "```\nFurther down:\n```diff\n@@"])
def test_no_later_change_is_passed_over(between):
    answer = f"```diff\n{HEAD}@@ -1 +1 @@\n-one\n+1\n{between}\n-three\n+3\n```"
    assert edits_in(answer, FILES.get).files == {"a b.py": "1\ntwo\n3"}


@pytest.mark.parametrize(
    "edit",
    [
        "```diff\n--- c.py\n+++ c.py\n@@\n y\n+z\n```\n",
        *(
            f"```{info}\n<<<<<<< SEARCH\ny\n=======\ny\nz\n>>>>>>> REPLACE\n```\n"
            for info in ("python:c.py", "c.py", 'python title="c.py"')
        ),
    ],
)
def test_an_edit_that_is_shown_twice_is_made_once(edit):
    assert edits_in(f"{edit}So, in full:\n{edit}", FILES.get).files == {"c.py": "x\ny\nz\nx\n"}


def test_a_blank_line_of_a_new_file_needs_no_mark():
    assert edits_in("```\n--- /dev/null\n+++ n\n@@ -0,0 +1,3 @@\n+a\n\n+b\n```", FILES.get).files == {"n": "a\n\nb\n"}


def test_fences_in_the_file_and_new_files():
    hunk = "--- a/d.md\n+++ b/d.md\n@@ -1,3 +1,3 @@\n ```\n-old\n+new\n ```\n"
    block = "d.md\n```\n<<<<<<< SEARCH\nold\n```\n=======\nnew\n```\n>>>>>>> REPLACE\n```"
    for answer in (hunk, f"```diff\n{hunk}```", block):
        assert edits_in(answer, FILES.get).files == {"d.md": "```\nnew\n```\n"}
    assert edits_in("Makefile\n<<<<<<< SEARCH\n=======\nall:\n>>>>>>> REPLACE", FILES.get).files == {
        "Makefile": "all:\n"
    }
    assert edits_in("Nothing to do.\n[]", FILES.get).files == {}


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("It looks fine [1].", "no unified diff"),
        (f"```diff\n{HEAD}@@ -1,3 +1,3 @@\n one\n-two\n+2", "middle of a code block"),
        (f"{HEAD}@@ -1,3 +1,3 @@\n one\n-two", "cut off"),
        (f"{HEAD}@@\n-one\n+1\nand then\n-three\n+3\n", "outside any hunk"),
        (f"```\n{HEAD}@@ -1 +1 @@\n-one\n+1\nand then\n-three\n```", "does not match"),
        (f"```\n{HEAD}@@\n-one\n+1\n```\n```\n@@\n-four\n+4\n```", "does not match"),
        (f"```\n{HEAD}@@\n-two\n+2\n```\n```\n--- c.py\n+++ c.py\n@@\n-z\n+1\n```", "does not match c.py"),
        ("--- c.py\n+++ c.py\n@@ -2 +2 @@\n-x\n+1\n", "more than one place"),
        (BLOCK, "its file's path"),
        ("c.py\n<<<<<<< SEARCH\n=======\nall\n>>>>>>> REPLACE", "already exists"),
        ('[{"path": "c.py", "old": "y", "new": "z"}, {"path": "c.py"}]', "needs `path`"),
    ],
)
def test_an_answer_applies_whole_or_not_at_all(answer, said):
    with pytest.raises(PatchError, match=said):
        edits_in(answer, FILES.get)


LINES = st.lists(st.sampled_from(["a\n", "b\n", "\n", "```\n", "- c\n", "+d\n", "@@\n"]), min_size=1, max_size=12)


@given(LINES, LINES, st.sampled_from(["{}", "So:\n```diff\n{}```\nDone."]))
def test_a_true_diff_gives_the_new_text(old, new, wrapper):
    if old != new:
        answer = wrapper.format("".join(difflib.unified_diff(old, new, "a/f", "b/f")))
        assert edits_in(answer, {"f": "".join(old)}.get).files == {"f": "".join(new)}


@given(
    st.lists(
        st.sampled_from(
            [*HEAD.split("\n"), *BLOCK.split("\n"), "@@", "@@ -1 +1 @@", "-two", "+", "```", "\\ x", "c.py", "[", ""]
        )
    )
)
def test_any_text_applies_or_is_refused(lines):
    try:
        assert set(edits_in("\n".join(lines), FILES.get).files) <= {*FILES, *lines, "b/a b.py"}
    except PatchError as error:
        assert str(error)
