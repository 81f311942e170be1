"""How often the guard blocks a disguised repeat, and how often it blocks a different fix.

    python -m benchmarks.precision [--seed N] [--files N] [-v]

Each trial mutates a real source file, has a check fail on it, undoes it, and then offers repeats and different
fixes to the guard. What is a repeat is known by construction: it is the same mutation, made with another tool or
passed through a real formatter. A language is left out, by name, if its formatter or its sources are missing.
Exits 1 on a false block, if under 99% of the repeats are blocked, or with too few cases or languages.
"""

from __future__ import annotations

import argparse
import difflib
import fnmatch
import glob
import hashlib
import os
import random
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pygments.lexers import get_lexer_for_filename

from benchmarks.mutations import Change, line_of, sites, whole_line_changes
from umpire.guard import Edit, Guard, Ruling

TOOLS = Path(__file__).resolve().parents[1] / ".tools"
PATH = os.pathsep.join([str(Path(sys.executable).parent), f"{TOOLS}/bin", os.environ["PATH"]])
CLANG = "--style={BasedOnStyle: %s, SortIncludes: Never}"
TESTS = re.compile(r"(?i)test|spec|bench|example|\.min\.|/dist/|site-packages")


@dataclass
class Language:
    name: str
    sources: list[str]  # patterns of real files
    formatters: list[list[str]]  # each reads standard input


def beside(program: str, pattern: str) -> str:
    return f"{Path(shutil.which(program, path=PATH) or '/missing/bin/program').resolve().parents[1]}/{pattern}"


LANGUAGES = [
    Language(
        "Python",
        [sysconfig.get_path("stdlib") + "/**/*.py"],
        [
            ["ruff", "format", "--isolated", "--line-length=60", "-"],
            ["ruff", "format", "--isolated", "--config=format.quote-style='single'", "--config=indent-width=2", "-"],
        ],
    ),
    Language(
        "JavaScript",
        [beside("npm", "**/*.js")],
        [
            ["prettier", "--parser=babel"],
            ["prettier", "--parser=babel", "--no-semi", "--single-quote", "--arrow-parens=avoid", "--print-width=50"],
        ],
    ),
    Language("Go", [beside("gofmt", "src/[a-z]*/**/*.go")], [["gofmt", "-r", "(a) -> a"]]),
    Language(
        "Rust",
        ["/usr/src/rustc-*/library/**/*.rs", os.path.expanduser("~/.cargo/registry/src/**/*.rs")],
        [
            ["rustfmt", "--edition=2021", "--config=max_width=70"],
            ["rustfmt", "--edition=2021", "--config=hard_tabs=true"],
        ],
    ),
    Language(
        "C",
        [beside("gofmt", "src/runtime/**/*.c"), "/usr/share/**/*.c"],
        [["clang-format", CLANG % "GNU"], ["clang-format", CLANG % "Google"]],
    ),
    Language(
        "C++",
        ["/usr/include/c++/*/**/*.tcc", "/usr/include/**/*.hpp"],
        [["clang-format", CLANG % "Mozilla"], ["clang-format", CLANG % "WebKit"]],
    ),
]


def files_like(pattern: str) -> Iterator[Path]:
    """For a pattern of the form FOLDERS/**/NAME. Unlike `glob`, it does not follow links into loops."""
    folders, _, name = pattern.partition("/**/")
    for top in glob.glob(folders):
        for folder, _, names in os.walk(top):
            yield from (Path(folder, file) for file in fnmatch.filter(names, name))


def formatted(command: list[str], text: str) -> str | None:
    argv = [shutil.which(command[0], path=PATH) or command[0], *command[1:]]
    done = subprocess.run(argv, input=text.encode(), capture_output=True, check=False)
    return done.stdout.decode() if done.returncode == 0 and done.stdout else None


class Trial:
    """A repository with one file, in which one fix has failed and been undone."""

    def __init__(self, root: Path, name: str, text: str, wrong: Change) -> None:
        self.name, self.text, self.wrong, self.path = name, text, wrong, root / name
        self.path.write_text(text, encoding="utf-8")
        git = "git -c user.name=b -c user.email=b@example.com"
        subprocess.run(f"git init -q && git add -A && {git} commit -qm start", shell=True, cwd=root, check=True)
        self.guard = Guard(root)
        self.guard.after_command("make test", 0, "")
        self.guard.before_edit(Edit.write(name, wrong.apply(text)))
        self.path.write_text(wrong.apply(text), encoding="utf-8")
        self.guard.after_command("make test", 2, "FAIL: expected 5, got 6\nmake: *** [Makefile:2: test] Error 1")
        self.path.write_text(text, encoding="utf-8")

    def offers(self, language: Language, change: Change) -> Iterator[tuple[str, Callable[[], Ruling]]]:
        """The ways of making one change."""
        guard, name, text = self.guard, self.name, self.text
        after = change.apply(text)
        for lines in range(1, 40):
            start, end = line_of(text, change, lines)
            old = text[start:end]
            if text.count(old) == 1:
                new = after[start : end + len(after) - len(text)]
                yield "anchor", lambda old=old, new=new: guard.before_edit(Edit.replace(name, old, new))
                break
        diff = "".join(difflib.unified_diff(text.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}"))
        yield "git apply", lambda: guard.before_command(f"git apply <<'END_OF_PATCH'\n{diff}END_OF_PATCH\n")
        yield "CRLF", lambda: guard.before_edit(Edit.write(name, after.replace("\n", "\r\n")))
        for command in language.formatters:
            pretty = formatted(command, after)
            if pretty not in (None, after):
                yield "formatter", lambda pretty=pretty: guard.before_edit(Edit.write(name, pretty))


def trials(language: Language, rng: random.Random, wanted: int) -> Iterator[tuple[Path, str, Change, list[Change]]]:
    """Each file with a wrong fix, and fixes that differ from it: by one token in it, beside it, or elsewhere."""
    paths = sorted({path for pattern in language.sources for path in files_like(pattern)})
    paths = [
        path for path in paths if not TESTS.search(str(path)) and path.is_file() and 1500 < path.stat().st_size < 40_000
    ]
    rng.shuffle(paths)
    for path in paths:
        text = path.read_bytes().decode(errors="replace").replace("\r\n", "\n")
        suffix = path.suffix.replace(".tcc", ".cpp")
        pairs = sites(text, get_lexer_for_filename("a" + suffix), rng)
        if len(pairs) < 5 or not text.endswith("\n") or "\f" in text or re.search(r"#\[(cfg\(.*)?test", text):
            continue
        at = rng.randrange(len(pairs))
        wrong, other = pairs[at]
        others = [other, rng.choice(pairs[:at] + pairs[at + 1 :])[0]]
        lines = whole_line_changes(text, wrong) if rng.random() < 0.5 else None
        if lines:
            wrong, others = lines[0], [*others, lines[1]]
            wrong, others[-1] = rng.sample([wrong, others[-1]], 2)
        elif at + 1 < len(pairs):
            nearby = pairs[at + 1][0]
            others.append(Change(wrong.start, nearby.end, wrong.new + text[wrong.end : nearby.start] + nearby.new))
        if formatted(language.formatters[0], wrong.apply(text)):  # the mutant is still a program
            yield path, "module" + suffix, wrong, others
            wanted -= 1
            if not wanted:
                return


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--files", type=int, default=50, help="for each language")
    parser.add_argument("--only", help="one language")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each miss and false block")
    args = parser.parse_args()
    rows: dict[str, Counter[str]] = {}
    corpus = hashlib.sha256()
    for language in LANGUAGES:
        if args.only not in (None, language.name):
            continue
        program = language.formatters[0][0]
        if not shutil.which(program, path=PATH):
            print(f"{language.name} is left out: {program} is missing.")
            continue
        tally: Counter[str] = Counter()
        for path, name, wrong, others in trials(language, random.Random(f"{args.seed} {language.name}"), args.files):
            data = path.read_bytes()
            corpus.update(data)
            with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as os.environ["UMPIRE_HOME"]:
                trial = Trial(Path(root), name, data.decode(errors="replace").replace("\r\n", "\n"), wrong)
                tally["files"] += 1
                for kind, change in [("repeat", wrong), *(("distinct", other) for other in others)]:
                    for way, offer in trial.offers(language, change):
                        ruling = offer()
                        tally[kind] += 1
                        if ruling.denied:
                            tally[f"{kind} denied"] += 1
                        else:
                            tally[f"{kind} noted" if ruling.message else f"{kind} passed"] += 1
                        if args.verbose and ruling.denied != (kind == "repeat"):
                            line = trial.text.count("\n", 0, wrong.start) + 1
                            print(f"{kind} by {way}: {path}:{line} {change.new[:40]!r} {ruling.message[:220]}")
        if tally:
            rows[language.name] = tally
        else:
            print(f"{language.name} is left out: no sources were found.")
    total = rows["All"] = sum(rows.values(), Counter())
    columns = {
        "files": "Files",
        "repeat": "Repeats",
        "repeat denied": "Caught",
        "repeat noted": "Only noted",
        "distinct": "Different fixes",
        "distinct noted": "Noted",
        "distinct denied": "Falsely blocked",
    }
    print(f"\nSeed {args.seed}, corpus {corpus.hexdigest()[:12]}\n")
    print("| Language | " + " | ".join(columns.values()) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name, tally in rows.items():
        print(f"| {name} | " + " | ".join(f"{tally[column]:,}" for column in columns) + " |")
    caught = total["repeat denied"] / max(total["repeat"], 1)
    print(f"\nCaught {caught:.2%} of repeats, with {total['distinct denied']} false blocks.")
    if too_few := not args.only and (total["repeat"] + total["distinct"] < 1000 or len(rows) - 1 < 5):
        print("That is too little to go by: it takes 1,000 cases in five languages.")
    return int(too_few or caught < 0.99 or total["distinct denied"] > 0)


if __name__ == "__main__":
    sys.exit(main())
