import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import bash
from umpire.shell import Unknown, parse

PIECES = [
    *r"""a b=c -x '' "" "'b'" \$ \\ "\$\"\\\n" $A "$A" ${B} "${B}x" $E "$E" $G "$G" $'a\tb' $/ a#b é""".split(),
    *["'a  b'", '"a  $A"', "\\ ", "\\\n", "'\n'", "{a,b}", "{1..2}", "{}", "*", "$(cat <<'X'\nhi )\nX\n)", "$(pwd)"],
]
SETUP = "A=one; B='two  words'; E=; G='*'; "


def programs(script):
    return [" ".join(command.argv) for command in parse(script, "/p")]


def test_known_words_are_those_that_bash_passes(tmp_path):
    (tmp_path / "file").touch()
    rng, compared = random.Random(0), 0
    for _ in range(600):
        words = ["".join(rng.choices(PIECES, k=rng.randint(1, 3))) for _ in range(2)]
        script = SETUP + r"printf '%s\0' first " + " ".join(words) + " last"
        commands = parse(script, str(tmp_path))
        if len(commands) == 1 and not any(isinstance(word, Unknown) for word in commands[0].argv):
            compared += 1
            assert commands[0].argv[2:] == bash(script, tmp_path).stdout.split("\0")[:-1], script
    assert compared > 100


@pytest.mark.parametrize(
    "script",
    [
        "A=1; cat <<EOF\n$A \\$A \\\\ \\x 'q' \"d\" a\\\nb\nEOF",
        "cat <<'EOF'\n$A `b` \\\nEOF",
        "cat <<-EOF\n\tindented\n\tEOF",
        'cat <<"E F" # comment\n EOF\nE F',
        "A=1; (A=2); cat <<< $A",
    ],
)
def test_here_documents_are_what_bash_feeds(script, tmp_path):
    assert parse(script, "/p")[-1].input() == bash(script, tmp_path).stdout


@pytest.mark.parametrize(
    "script", ["cd a && cd b", "(cd a); cd a/b/..", "cd a | cat", "D=a; cd $D/b", "bash -c 'cd a'"]
)
def test_the_folder_is_where_bash_is(script, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    assert parse(script + "; pwd", str(tmp_path))[-1].cwd + "\n" == bash(script + "; pwd", tmp_path).stdout


def test_operators():
    commands = parse("a && b || c | d; e &\nf", "/p")
    assert [(each.before, each.after) for each in commands] == [
        (";", "&&"),
        ("&&", "||"),
        ("||", "|"),
        ("|", ";"),
        (";", "&"),
        ("&", ";"),
    ]


@pytest.mark.parametrize(
    ("flag", "script"),
    [
        ("conditional", "no; if yes; then yes; fi; f() { yes; }; for x in 1; do yes; done; no"),
        ("captured", "no $(yes) `yes`; no"),
        ("grouped", "no; (yes; yes) | no; { yes; }; bash -c 'yes; yes'; bash -c no"),
        ("negated", "no; ! yes; no"),
    ],
)
def test_flags(flag, script):
    for command in parse(script, "/p"):
        assert command.program == "f" or getattr(command, flag) == (command.program == "yes")


def test_the_operator_after_a_group_counts():
    assert [each.before for each in parse("{ a; } || b; (c;) && d; if e; then f; fi | g", "/p")] == (
        "; || ; && ; ; |".split()
    )


def test_wrappers_come_off():
    script = "env A=1 timeout 5 uv run python -m pytest -q; uv tool run ruff check; sudo -u x sh -c 'ls -l'"
    assert programs(script) == ["pytest -q", "ruff check", "ls -l"]


@pytest.mark.parametrize(
    "script", ["echo 'open", 'echo "open', "echo $(open", "rm \0", "rm \ud800", "echo " + "$(" * 5000]
)
def test_unreadable_text_has_no_commands(script):
    assert parse(script, "/p") == []


SYNTAX = [
    *"$(){}<>|&;'\"`\\#!=~ \n\t",
    *"<< <<- <<< 2> $( $(( ${ $' if fi for case cd eval env export a".split(),
    "sh -c ",
]


@settings(max_examples=1000)
@given(st.text(max_size=30) | st.lists(st.sampled_from(SYNTAX), max_size=14).map("".join))
def test_it_never_raises(text):
    for command in parse(text, "/p"):
        command.outputs(), command.input()


@pytest.mark.parametrize(
    "middle",
    [
        "(( 1 << 2 ))",
        "((x = 2 > 1 && (3 | 4)))",
        "if (( 1 <<\n 2 )); then :; fi",
        "for ((i = 0; i < 1 << 1; i++)); do :; done",
        ": $(( 1 << 2 ))",
        ': "$(( (1 << 2)\n + 1 ))"',
        ": $[1 << 2]",
        "bits[1<<2]=x",
        "[[ b > a ]]",
        "[[ a < b && ( -n a || b > a ) ]]",
        "! [[ a =~ ^(a|b)$ &&\n ']]' > 2 ]]",
        "while [[ a>b ]] && (( 1 > 2 )); do :; done",
    ],
)
def test_an_expression_redirects_nothing_and_hides_nothing(middle, tmp_path):
    script = f"{middle}\necho after"
    assert bash(script, tmp_path).stdout == "after\n" and not any(tmp_path.iterdir())
    commands = parse(script, "/p")
    assert commands[-1].argv == ["echo", "after"] and not any(command.redirects for command in commands)
    assert {command.program for command in commands} <= {"((", "[[", ":", "echo", "bits[1<<2]=x"}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("(( $(a) > `b` )) && c", ["a", "b", "((", "c"]),
        ("[[ $(a) > b ]] || c", ["a", "[[", "c"]),
        ("((a; b) | c)", ["a", "b", "c"]),
        ("echo $((a) | b)", ["a", "b", "echo"]),
        ("echo [[ a && b ]]", ["echo", "b"]),
        ("for name in $(a); do b; done", ["a", "b"]),
        ("bash script.sh -c a", ["bash"]),
        ("sh -e -- script.sh -c a", ["sh"]),
        ("bash -o noclobber script.sh -c a", ["bash"]),
        ("bash --rcfile rc -euo pipefail +x -c a", ["a"]),
        ("bash -c -e -- a b", ["a"]),
    ],
)
def test_what_runs(script, expected):
    assert [command.program for command in parse(script, "/p")] == expected


def test_deep_nesting_is_read_in_time():
    assert parse("echo " + "$((a " * 40 + ") )" * 40, "/p")[-1].program == "echo"
