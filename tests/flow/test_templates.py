import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.flow.steps import shell
from umpire.flow.shell_values import Command
from umpire.flow.templates import render, render_command
from umpire.system.errors import UmpireError

PIECES = st.sampled_from([*"'\"\\`$;&|<>()*#~ \t\n{}é-", "$(echo ran)", "EOF", "$HOME", "{{ 1 }}"])
COMMANDS = [
    "printf '[%s]' {{ x }}",
    "printf '[%s]' {{ x | shell_escape }}",
    "printf '[%s]' {{ x | shell_escape | shell_escape | default('') }}",
    "printf '[%s]' \"{{ x | shell_escape }}\"",
    "printf '[%s]' '{{ x }}'",
    '# it\'s {{ x }}\nprintf %s \\[{{ x }}"]" # "',
    "printf %s \"$(printf '[%s]' {{ x }})\"",
    'printf %s "`printf [%s] {{ x }}`"',
    "n=${#HOME}; : $((1 << (2))); (printf '[%s]' \"\"'{{ x }}')",
    'printf %s "$(cat <<EOF\n[{{ x }}]\nEOF\n)"',
    "cat <<'EOF' >&2; printf '[%s]' {{ x }}\nit's $(echo ran) {{ x }}\nEOF",
    "{% macro m(v) %}{{ v }}{% endmacro %}printf '[%s]' {{ m(x) }}",
]


def sh(template, program="sh", **scope):
    return subprocess.run([program, "-c", render_command(template, scope)[0]], capture_output=True, text=True).stdout


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=25)
@given(st.lists(PIECES, max_size=8).map("".join), st.sampled_from(["sh", "bash"]))
def test_a_value_is_one_word_of_data_wherever_it_stands(command, value, program):
    assert sh(command, program, x=value) == f"[{value}]"


def test_a_quoted_here_document_stays_literal():
    assert (
        sh("cat <<-'END'\n\t$HOME `a` \\ {{ x }}\n\tEND\necho {{ x }}", x="a\nEND") == "$HOME `a` \\ a\nEND\na\nEND\n"
    )


@pytest.mark.parametrize(
    ("template", "printed"),
    [
        ("{{ check }}", "a\nb\n"),
        ("cd . && {{ check }} c", "a\nb c\n"),
        ("if {{ check | default('false') }}; then echo {{ text }}; fi", "a\nb\necho a && echo b\n"),
        ("sh -c {{ check }}", "a\nb\n"),
        ('echo {{ check }}; echo "; {{ check }}"', "echo a && echo b\n; echo a && echo b\n"),
        ("{{ text }}", ""),
    ],
)
def test_a_teams_check_is_a_command_only_where_one_may_start(template, printed):
    assert sh(template, check=Command("echo a && echo b"), text="echo a && echo b") == printed


def test_arithmetic_takes_only_a_whole_number():
    assert sh("echo $(( ({{ x }}) + 1 ))", x="41") == "42\n"
    with pytest.raises(UmpireError, match="whole number"):
        sh("echo $(( {{ x }} ))", x="a[$(echo ran)]")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ x | shell_escape }}", "' a\r\nb '"),
        ("{{ x | json }}", '" a\\r\\nb "'),
        ("{{ x | trim | lines | join }}|{{ x | lines | join('+') }}", "a, b| a+b "),
        ("{{ none | default('d') }}{{ '' | default('e') }}{{ args.no | default('f') }}{{ 0 | default('g') }}", "def0"),
        ("{{ x | split | last }}{{ args.no | join }} {{ x is endingwith('b ') }}", "b true"),
        ("{{ '2026-03-01T01:02:03.25+02:00' | strftime('%F %T%.3f %:z %Z') }}", "2026-02-28 23:02:03.250 +00:00 UTC"),
        ("{{ '1970-01-02t00:00:00z' | strftime('%s %-d %%s é') }}", "86400 2 %s é"),
        ("{{ 'now' | strftime('%Y') | int > 2020 }}", "true"),
        ("{{ x | truncate_chars(2) }}", " a\n[cut]"),
    ],
)
def test_the_filters(template, expected):
    assert render(template, {"x": " a\r\nb ", "args": {}}) == expected


@pytest.mark.parametrize(
    "template",
    [
        "{{ args.no }}",
        "{{ args.no | json }}",
        "{{ ''.__class__.__mro__ }}",
        "{{ 1/0 }}",
        "{{ 'soon' | strftime('%Y') }}",
    ],
)
def test_a_template_that_fails_says_so(template):
    with pytest.raises(UmpireError, match="the template is wrong"):
        render(template, {"args": {}})


def test_a_variable_that_is_not_set_is_named(bare):
    done = bare(shell("a", "echo {{ env.UNHEARD_OF | default('x') }} {{ env.UNHEARD_OF }}"), code=1)
    assert "the variable UNHEARD_OF is not set" in done["steps"]["a"]["error"]
