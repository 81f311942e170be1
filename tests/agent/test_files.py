"""Read, Write, Edit, Glob and Grep."""

import os

import pytest

from tests.agent.rig import edit, read, write
from tests.support.model import Call, HttpError
from umpire.agent.tools import search


def glob(pattern, **more):
    return Call("Glob", {"pattern": pattern, **more})


def grep(pattern, **more):
    return Call("Grep", {"pattern": pattern, **more})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbfone\r\ntwo\r\nend", b"\xef\xbb\xbf1\r\n2\r\n3\r\nend"),
        (b"top\none\r\ntwo\r\nend\n", b"top\n1\r\n2\r\n3\r\nend\n"),
        (b"caf\xe9\r\none\ntwo\n", b"caf\xe9\r\n1\n2\n3\n"),
        ("one\r\ntwo\r\n".encode("utf-16"), "1\r\n2\r\n3\r\n".encode("utf-16")),
    ],
    ids=["BOM and CRLF", "mixed line ends", "Latin-1", "UTF-16"],
)
def test_an_edit_keeps_every_other_byte_and_the_mode(project, before, after):
    (path := project.root / "file").write_bytes(before)
    path.chmod(0o751)
    shown, _ = project.use(read("file"), edit("one\ntwo", "1\n2\n3", "file"))
    assert "\tone\n" in shown and "\ufeff" not in shown
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (after, 0o751)


def test_write_makes_folders_and_keeps_the_style_of_a_file_that_it_replaces(project):
    (project.root / "old.txt").write_bytes(b"\xef\xbb\xbfa\r\n")
    results = project.use(
        write("a/b/new.txt", "x\r\ny"), write(project.root / "old.txt", "b\r\nc\n"), write("empty", "")
    )
    assert results == ["Created a/b/new.txt: 2 lines.", "Replaced old.txt: 2 lines.", "Created empty: 0 lines."]
    assert (project.root / "a/b/new.txt").read_bytes() == b"x\r\ny"
    assert (project.root / "old.txt").read_bytes() == b"\xef\xbb\xbfb\r\nc\r\n"
    assert (project.root / "empty").stat().st_mode == (project.root / "calc.py").stat().st_mode


def test_an_edit_that_cannot_apply_says_why(project):
    project.add({"f": "a.b\n\ta.b\n"})
    assert project.use(
        edit("a.b", "c", "f"),
        edit("a.b\n    a.b", "c", "f"),
        edit("zzz", "c", "f"),
        edit("", "c", "f"),
        edit("a", "c", "gone"),
        edit("a.b", r"\1", "f", replace_all=True),
    ) == [
        "`old_string` occurs 2 times in f. Add lines around it, or set `replace_all`.",
        "`old_string` is not in f. It differs only in white space. Read the lines again, and copy them exactly.",
        "`old_string` is not in f. Read the file again: it may have changed.",
        "`old_string` must hold the text to replace, and differ from `new_string`.",
        "gone does not exist. Find it with Glob, or create it with Write.",
        "Edited f: 2 replacements.",
    ]
    assert (project.root / "f").read_text() == "\\1\n\t\\1\n"


def test_read_comes_in_parts_and_refuses_what_is_not_text(project):
    project.add(
        {"f": "a\nb\x0cb\nc\n", "wide": "x" * 5000 + "\nnext", "empty": "", "binary": "\0\1", "huge": "line\n" * 10**5}
    )
    os.mkfifo(project.root / "pipe")
    *results, huge = project.use(
        read("f", offset=2, limit=1),
        read("f", offset=9, limit=None),
        *map(read, ("wide", "empty", "binary", "pipe", ".", "gone")),
        read("huge", limit=10**6),
    )
    assert results == [
        "     2\tb\x0cb\n[The file goes on. Read from offset 3 for more.]",
        "f has only 3 lines.",
        f"     1\t{'x' * 2000}[… 3,000 more characters]\n     2\tnext",
        "empty is empty.",
        "binary is a binary file of 2 bytes. Inspect it with Bash.",
        "pipe is not a regular file.",
        ". is a folder. List it with Glob.",
        "gone does not exist. Try Glob.",
    ]
    assert len(huge) < 70_000 and huge.endswith("for more.]")


def test_no_file_tool_leaves_the_workspace_even_in_bypass_mode(project, tmp_path):
    (outside := tmp_path / "project-outside").mkdir()
    (outside / "private").write_text("hidden words")
    for name, target in {"link": outside / "private", "door": outside, "dangling": outside / "new"}.items():
        (project.root / name).symlink_to(target)
    project.commit()
    paths = ("../project-outside/private", str(outside / "private"), "link", "door/private", "dangling", "door/new")
    calls = [call for path in paths for call in (read(path), write(path, "x"), edit("hidden", "x", path))]
    refused = project.use(*calls, grep("hidden", path="door"), glob("*", path=".."), grep("hidden", path="link"))
    assert all("leads outside" in each for each in refused)
    assert project.use(
        grep("hidden"), glob("*"), glob("../*/*"), write(".git/hooks/pre-commit", "x"), read("a\0b")
    ) == [
        "Nothing matches.",
        "calc.py\ntest_calc.py",
        "`pattern` must be relative to `path`, which is inside the workspace.",
        ".git/hooks/pre-commit leads into .git, where nothing may be written.",
        "`a b` is not a path.",
    ]
    assert {each.name: each.read_text() for each in outside.iterdir()} == {"private": "hidden words"}


@pytest.mark.parametrize("in_git", [True, False])
def test_glob_and_grep(project, in_git):
    project.add({"src/a.ts": "one\nTwo\nthree\ntwo\n", "src/deep/b.tsx": "two", "src/c.bin": "two\0"})
    project.add({"node_modules/x/d.ts": "two", ".gitignore": "node_modules\n"})
    if in_git:
        project.commit()
    assert project.use(
        glob("**/*.{ts,tsx}"),
        glob("src/*.ts*"),
        glob(f"{project.root}/src/deep/*"),
        glob("*.ts", path="node_modules"),
        grep("two"),
        grep("^two$", glob="*.ts", **{"-i": True, "-B": 1, "-A": 1}),
        grep("two", output_mode="count", path="src/deep"),
        grep("o", path="src/a.ts", head_limit=1),
        grep("two", output_mode="files_with_matches"),
    ) == [
        "src/a.ts\nsrc/deep/b.tsx",
        "src/a.ts",
        "src/deep/b.tsx",
        "node_modules/x/d.ts",
        "src/a.ts:4:two\nsrc/deep/b.tsx:1:two",
        "src/a.ts-1-one\nsrc/a.ts:2:Two\nsrc/a.ts-3-three\nsrc/a.ts:4:two",
        "src/deep/b.tsx:1",
        "src/a.ts:1:one\n[There are more. Narrow the search.]",
        "src/a.ts\nsrc/deep/b.tsx",
    ]


def test_a_pattern_that_is_broken_or_never_ends_is_an_error_and_the_run_goes_on(project, monkeypatch):
    monkeypatch.setattr(search, "TIME_LIMIT_S", 0.2)
    project.add({"f": "a" * 80 + "!"})
    broken, endless = project.use(grep("add("), grep("(a+)+$", path="f"), flags=("--timeout", 60))
    assert "is not a valid regular expression" in broken and "took over 0.2 s" in endless


def test_a_tilde_is_the_home_folder_and_never_a_new_folder_of_that_name(project):
    outside, lock = project.use(write("~/x", ""), write("~$lock", ""))
    assert "leads outside" in outside and not (project.root / "~").exists() and lock.startswith("Created ~$lock")


def test_an_edit_never_mixes_utf8_into_a_legacy_encoding(project):
    (project.root / "old").write_bytes("café x y".encode("cp1252"))
    assert project.use(edit("x", "é", "old"), edit("y", "z", "old"))[0].startswith("old is not UTF-8")
    assert (project.root / "old").read_bytes() == "café x z".encode("cp1252")


@pytest.mark.parametrize(("status", "exit_code"), [(400, 16), (404, 14), (500, 11)])
def test_a_refused_image_is_dropped_unless_it_is_part_of_the_task(project, provider, status, exit_code):
    (project.root / "shot").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))

    def text_only(request):
        return HttpError(status, {"error": "No model takes images"}) if "iVBOR" in request.text else "Done."

    run = project.run([read("shot"), *[text_only] * 5], provider=provider)
    assert (run.code, run.envelope["result"]) == (0, "Done.") and "The image was removed" in run.results[0]
    assert "again without images: No model takes images" in run.stderr
    assert project.run([text_only] * 5, "--image", "shot", provider=provider).code == exit_code
