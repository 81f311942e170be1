import ast
import random
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.flow.secrets import Secrets
from umpire.harnesses.running.credentials import visible
from umpire.settings.loading import Settings
from umpire.system.digest import digest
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
        "DB_PASS={}",
        "GH_PAT={}",
        "azure_pat = '{}'",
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


def made_up(shape):
    """A value of a shape such as `ghp_{A36}`: that many letters and digits (A), hex (h), or capitals (U)."""
    alphabets = {
        "A": string.ascii_letters + string.digits,
        "h": "0123456789abcdef",
        "U": string.ascii_uppercase + "234567",
    }
    rng = random.Random(shape)
    return re.sub(r"\{([AhU])(\d+)\}", lambda part: "".join(rng.choices(alphabets[part[1]], k=int(part[2]))), shape)


# The shapes that gitleaks' rules describe.
TOKENS = """
    sk-ant-api03-{A93}AA sk-proj-{A74} sk_prod_{A24} rk_live_{A24} ghp_{A36} github_pat_{A22}_{A59} glpat-{A20}
    gldt-{A20} glrt-{A20} glptt-{h40} gloas-{A64} GR1348941{A20} xoxb-1234567890-1234567890-{A24} xapp-1-{U11}-12-{h64}
    AKIA{U16} ABIA{U16} ABSK{A120} AIza{A35} npm_{A36} pypi-AgEIcHlwaS5vcmc{A60} hf_{A34} api_org_{A34} pplx-{A48}
    ops_eyJ{A250} A3-{U6}-{U11}-{U5}-{U5}-{U5} AGE-SECRET-KEY-1{U58} p8e-{h32} LTAI{A20} AKCp{A69} pat{A14}.{h64}
    {A3}8Q~{A34} CLOJARS_{h60} v1.0-{h24}-{h146} dapi{h32} dop_v1_{h64} dp.pt.{A43} duffel_live_{A43} EZAK{A54}
    dt0c01.{U24}.{U64} EAAM{A100} fo1_{A43} fio-u-{A64} eyJrIjoi{A80} glc_{A40} glsa_{A32}_{h8} HRKU-AA{A58}
    pat.{A22}.{h24}.{A20} {A14}.atlasv1.{A67} ico-{A32} lin_api_{A40} {A6}_{A29}_mmk ntn_12345678901{A35} API-{U26}
    sha256~{A43} pscale_pw_{A43} PMAK-{h24}-{h34} pnu_{A36} pul-{h40} rdme_{h70} rubygems_{h48} SG.{A22}.{A43}
    xkeysib-{h64}-{A16} sntryu_{h64} shippo_live_{h40} shpat_{h32} sgp_{h40} sq0atp-{A22} SK{h32} hvs.{A95}
    eyJ{A20}.eyJ{A30}.{A43}
""".split()


@pytest.mark.parametrize("setting", ["{}", "cannot use '{}'.", "cache_{}", "é\nfirst line\n\t{}\r\nlast"])
def test_a_scanners_tokens_go(setting):
    for shape in TOKENS:
        text = setting.format(token := made_up(shape))
        for cleaned in (redact(text), redact(text, guess=False), mask(text, code=True)):
            assert token[-12:] not in cleaned, shape


@pytest.mark.parametrize(
    ("form", "shape"),
    [
        ("postgres://app:%s@db/app", "{A4}${A8}"),
        ("{'password': '%s'}", "${A4}${A8}"),
        ("{'password': '%s'}", "{A5} {A5} {A7}"),
        ('passphrase = "%s"', "made up of words"),
        ("API_TOKEN=%s", "{A18}=="),
        ("DB_PASS=%s next", "{A4}${A8}"),
        ('{\\"password\\": \\"%s\\"}', "{A11}"),
        ("OPENAI_KEY=%s", "{h24}"),
        ('datadogApiKey: "%s"', "{h40}"),
        ("TOKEN_FOR_STAGING: %s", "{A32}"),
        ("AccountName=a;AccountKey=%s;", "{A86}=="),
        ("_auth=%s", "{A30}=="),
        ("Authorization: Token %s", "{h24}"),
        ("{'Authorization': 'ApiKey %s'}", "{A24}"),
        ("Cookie: session=%s", "{h32}"),
        ("curl -s -u me:%s localhost", "{A12}"),
        ("<password>%s</password>", "{A12}"),
        ('<add key="ClearTextPassword" value="%s" />', "{A12}"),
        ("https://hooks.slack.com/services/%s", "{U9}/{U11}/{A24}"),
        ("-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n%s\n-----END", "{A64}"),
    ],
)
def test_a_value_in_a_secrets_place_goes(form, shape):
    text = form % (value := made_up(shape))
    for cleaned in (redact(text), mask(text, code=False)):
        assert value[:8] not in cleaned and value[-8:] not in cleaned
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "FAILED tests/test_keys.py::test_sk_live_keys_are_refused_in_development",
        "test_ghp_tokens_are_refused_by_the_server",
        "hf_hub_download_with_retries(model='pplx-embed-context-v1-0.6b')",
        "postgres://app:${PASSWORD}@db postgres://app:$DB_PASSWORD@db",
        "{'password': 'Password is required', 'token': '{env:NPM_TOKEN}'}",
        "sort_key='created_at_descending_v2', primary_key=True, KeyError: '9f8e7d6c5b4a3f2e1d'",
        "headers['Authorization'] = build_authorization_header",
        "12 passed: 9f8e7d6c5b4a3f2e1d9f8e7d6c5b4a3f2e1d9f8e",
    ],
)
def test_names_and_placeholders_are_shown(text):
    assert redact(text) == text


def test_masks_are_those_that_stored_fingerprints_hold():
    text = f'password = "{SECRET}"\nurl = "db://me:{SECRET}@host/?api_key=ghp_{SECRET}"\n'
    own, token = digest(SECRET), digest(f"ghp_{SECRET}")
    expected = f'password = "REDACTED_{own}"\nurl = "db://me:REDACTED_{own}@host/?api_key=REDACTED_{token}"\n'
    assert mask(text, code=True) == mask(text, code=False) == expected


def test_a_secret_variable_is_followed_as_it_changes(monkeypatch):
    for value in ("first value", "second value"):
        assert redact(value) == value
        monkeypatch.setenv("SOME_TOKEN", value)
        assert redact(value) == "[redacted]"


def test_masked_code_still_parses_and_still_differs():
    one, other = (mask(f'PASSWORD = "{each}"\ntoken = stored\n', code=True) for each in (SECRET, SECRET + "!"))
    assert ast.parse(one) and one != other and one.endswith("token = stored\n")


@given(st.text(), st.integers(1, 50))
def test_flattened_text_is_one_short_printable_line(text, limit):
    line = flatten(text, limit)
    assert len(line) <= limit and line.isprintable()


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        *((name, "plain-words", True) for name in ("GH_PAT", "DB_PASS", "MYSQL_PWD", "SENTRY_DSN", "SECRET_KEY_BASE")),
        *((name, "plain-words", False) for name in ("OLDPWD", "BYPASS", "MAX_TOKENS", "SSH_AUTH_SOCK", "SECRETS_DIR")),
        ("GIT_CONFIG_KEY_0", "safe.directory", False),
        ("CLAUDE_CODE_SKIP_BEDROCK_AUTH", "1", False),
    ],
)
def test_records_arms_and_workflows_agree_on_a_secret_variable(monkeypatch, name, value, is_secret):
    monkeypatch.setenv(name, value)
    assert (redact(value) != value) == is_secret
    assert (name not in visible({name: value}, (), ())) == is_secret
    assert (name in Secrets.of(Settings()).variables) == is_secret


def test_the_place_of_a_secret_stays_in_a_text(monkeypatch, tmp_path):
    monkeypatch.setenv("SECRETS_PATH", str(tmp_path))
    assert redact(f"{tmp_path}/a.py") == f"{tmp_path}/a.py"
