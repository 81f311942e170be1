import contextlib
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import bash, need_gnu, read_tree, write_tree
from umpire.changes.patches import PatchError, apply_blocks, apply_envelope, apply_unified

LINES = st.lists(st.sampled_from(["a", "b", "c", "", "  d", "-- x", "++ y", "@@ z", "\\ w", "é\f"]), max_size=14)
TEXTS = st.builds(lambda lines, end: "\n".join(lines) + end, LINES, st.sampled_from(["\n", "\n", ""]))
TREES = st.dictionaries(st.sampled_from(["f.py", "src/g.py", "with space.txt", 'qu"oté\t.txt']), TEXTS, max_size=3)


@st.composite
def edited(draw):
    before = draw(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=30))
    after = list(before)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(after)))
        after[at : at + draw(st.integers(0, 2))] = draw(st.lists(st.sampled_from("XY"), max_size=2))
    moved = list(before)
    at = draw(st.integers(0, len(moved)))
    moved[at:at] = draw(st.sampled_from([[], ["new"], before[:7]]))
    return ["".join(line + "\n" for line in lines) for lines in (before, after, moved)]


def applied(files, changes):
    return {name: text for name, text in (files | changes).items() if text is not None}


def git_diff(before, after, options=""):
    with tempfile.TemporaryDirectory() as root:
        write_tree(root, before)
        tree = bash("git init -q && git add -A && git write-tree && rm -rf ./*", root).stdout.strip()
        write_tree(root, after)
        return bash(f"git add -A && git diff --cached {options} {tree}", root).stdout


@settings(max_examples=60)
@given(TREES, TREES, st.sampled_from(["-M", "-U0", "-U1 --no-renames", "-M20%"]))
def test_a_git_diff_leads_from_one_tree_to_the_other_and_back(before, after, options):
    if before != after:
        patch = git_diff(before, after, options)
        assert applied(before, apply_unified(patch, before.get)) == after
        assert applied(after, apply_unified(patch, after.get, reverse=True)) == before


@pytest.mark.parametrize(("tool", "anchored"), [("git apply", True), ("patch -p1 -f --no-backup-if-mismatch", False)])
@settings(max_examples=60)
@given(edited(), st.sampled_from(["-U1", "-U3"]))
def test_moved_hunks_land_where_the_real_tools_put_them(tool, anchored, texts, context):
    need_gnu("patch")
    before, after, moved = ({"f": text} for text in texts)
    with tempfile.TemporaryDirectory() as root:
        write_tree(root, {"a/f": before["f"], "b/f": after["f"], "work/f": moved["f"]})
        patch = bash(f"git diff --no-index --no-prefix {context} a/f b/f", root).stdout
        with contextlib.suppress(PatchError):
            ours = apply_unified(patch, moved.get, anchored=anchored)
            assert bash(tool, f"{root}/work", patch).returncode == 0
            assert read_tree(f"{root}/work") == ours


def test_a_rename_a_copy_and_a_mode_change():
    text = "".join(f"line {number}\n" for number in range(20))
    before, after = {"old name": text}, {"new/name": text + "more\n"}
    assert apply_unified(git_diff(before, after, "-M"), before.get) == {"old name": None, "new/name": text + "more\n"}
    after = {"old name": text + "x\n", "z": text}
    assert applied(before, apply_unified(git_diff(before, after, "-C"), before.get)) == after
    assert apply_unified("diff --git a/f b/f\nold mode 100644\nnew mode 100755\n", {"f": "x"}.get) == {"f": "x"}


def test_a_plain_diff_with_dates_prose_and_an_offset():
    patch = "Try:\n--- f.orig\t2024-01-01\n+++ f\t2024-01-02\n@@ -1,3 +1,3 @@ def f():\n a\n-b\n+B\n\n-- \n2.39\n"
    assert apply_unified(patch, {"f": "0\na\nb\n\nz\n"}.get) == {"f": "0\na\nB\n\nz\n"}


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        ("hello", "no unified diff"),
        ("--- f\n+++ f\n@@ -1 +1 @@\n-x\n+y\n", "does not match"),
        ("--- g\n+++ g\n@@ -1 +1 @@\n-a\n+y\n", "does not exist"),
        ("--- f\n+++ f\n@@ -1,2 +1,2 @@\n-a\n+y\n", "header counts"),
        ("--- f\n+++ f\n@@ -1 +1 @@\n-a\n+y\n+z\n", "header counts"),
        ("--- f\n+++ f\n@@ ... @@\n-a\n+y\n", "not a hunk header"),
        ("--- /dev/null\n+++ f\n@@ -0,0 +1 @@\n+y\n", "already exists"),
        ("--- f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "holds more"),
        ("diff --git a/f b/f\nGIT binary patch\n", "binary"),
        ("diff --git a/l b/l\nnew file mode 120000\n", "symbolic"),
    ],
)
def test_a_bad_diff_is_refused(patch, reason):
    with pytest.raises(PatchError, match=reason):
        apply_unified(patch, {"f": "a\nb\n"}.get)


def envelope(body):
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


def test_an_envelope_adds_moves_and_deletes():
    body = "*** Add File: n\n+1\n+\n*** Update File: f\n*** Move to: g\n@@\n-a\n+b\n*** Delete File: d"
    assert apply_envelope(envelope(body), {"f": "a", "d": ""}.get) == {"n": "1\n\n", "f": None, "g": "b\n", "d": None}


@pytest.mark.parametrize(
    ("text", "chunks", "result"),
    [
        ("x\nx\n", "-x\n+y", "y\nx\n"),
        ("x\nx\n", "@@\n-x\n+y\n*** End of File", "x\ny\n"),
        ("f:\n x\ng:\n x\n", "@@ g:\n- x\n+ y", "f:\n x\ng:\n y\n"),
        ("A\nf\nx\nB\nf\nx\n", "@@ B\n@@ f\n-x\n+y", "A\nf\nx\nB\nf\ny\n"),
        ("a\nb\nc\n", "@@\n-a\n+A\n@@\n-c\n+C", "A\nb\nC\n"),
        ("a\n", "@@\n+b", "a\nb\n"),
        ("a\n\nb\n", "@@\n a\n\n-b\n+c\n", "a\n\nc\n"),
        ("  x \nx\n", "-x\n+y", "  x \ny\n"),
        ("  x \n", "-x\n+y", "y\n"),
        ("a \u2013 \u201cb\u201d\n", '-a - "b"\n+c', "c\n"),
        ("*** Add File: z\na\n", " *** Add File: z\n-a\n+b", "*** Add File: z\nb\n"),
    ],
)
def test_an_envelope_updates(text, chunks, result):
    assert apply_envelope(envelope(f"*** Update File: f\n{chunks}"), {"f": text}.get) == {"f": result}


@pytest.mark.parametrize(
    "body",
    ["", "*** Delete File: g", "*** Add File: g\nx", "*** Update File: f", "*** Update File: f\n@@ no\n-a", "prose"],
)
def test_a_bad_envelope_is_refused(body):
    with pytest.raises(PatchError):
        apply_envelope(envelope(body), {"f": "a\n"}.get)


def block(old, new):
    return f"<<<<<<< ORIGINAL\n{old}\n=======\n{new}\n>>>>>>> UPDATED\n"


def test_blocks():
    assert apply_blocks(block("a", "b") + block("b = 1", "b = 2"), "a = 1\n") == "b = 2\n"
    assert apply_blocks("<<<<<<< SEARCH\na\n=======\n>>>>>>> REPLACE", "a\nb\n") == "\nb\n"
    assert apply_blocks(block("a\n\nb", "c"), "a\n  \nb\nz\n") == "c\nz\n"
    assert apply_blocks(block("a\n  # ...\nz", "A\n  # ... same\nZ"), "a\nm\nz\n") == "A\nm\nZ\n"


@pytest.mark.parametrize(
    "patch", ["", block("a", "b"), block("z", "b"), block("c", "d\n=======\ne"), block("c", "d")[:-9]]
)
def test_a_bad_block_is_refused(patch):
    with pytest.raises(PatchError):
        apply_blocks(patch, "a a c\n")


FRAGMENTS = (
    'diff --git a/f b/f|diff --git "a/\\9" "b/\\9"|--- a/f|+++ b/f|--- /dev/null|+++ /dev/null|@@ -1 +1 @@|'
    "@@ -0,0 +1 @@|@@ -1,0 +1,0 @@|@@|-a|+b| a||\\ No|rename from f|copy to g|new file mode 1|deleted file mode 1|"
    "*** Add File: g|*** Update File: f|*** Move to: g|*** End of File|<<<<<<< SEARCH|=======|>>>>>>> REPLACE|# ..."
)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS.split("|")), max_size=8).map("\n".join))
def test_nothing_but_patch_errors_escape(patch):
    read = {"f": "a\n"}.get
    for apply, arguments in (apply_unified, (patch, read)), (apply_envelope, (envelope(patch), read)):
        with contextlib.suppress(PatchError):
            apply(*arguments)
    with contextlib.suppress(PatchError):
        apply_blocks(patch, "a\n")
