import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.system.redact import mask, redact
from umpire.system.text import flatten

SECRET = "Zx9" * 12


@pytest.mark.parametrize(
    "form",
    [
        "key sk-ant-api03-{}",
        "ghp_{}",
        "xoxb-1-{}",
        "AIza{}",
        "Authorization: Bearer {}",
        "postgres://me:{}@db/app",
        "DB_PASSWORD={}",
        "api_key = '{}'",
        '{{"clientSecret": "{}"}}',
        "token: {}",
        "AWS_SECRET_ACCESS_KEY={}",
        "tool --api-key {}",
        "eyJhbGciOiJIUzI1.{0}.{0}",
        "-----BEGIN RSA PRIVATE KEY-----\n{0}\n{0}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_go(form):
    text = form.format(SECRET)
    assert SECRET not in redact(text) and SECRET not in mask(text, code=False)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "AssertionError: 23.1 != 44.0",
        "Unexpected token: identifier",
        "token = next_token(a)",
        "task-list-of-everything-here",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == mask(text, code=True) == text


def test_masked_code_still_parses_and_still_differs():
    one, other = (mask(f'PASSWORD = "{each}"\ntoken = stored\n', code=True) for each in (SECRET, SECRET + "!"))
    assert ast.parse(one) and one != other and one.endswith("token = stored\n")


@given(st.text(), st.integers(1, 50))
def test_flattened_text_is_one_short_printable_line(text, limit):
    line = flatten(text, limit)
    assert len(line) <= limit and line.isprintable()
