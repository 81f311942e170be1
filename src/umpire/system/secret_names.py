"""Which names say that their value is a secret."""

import re
from functools import cache

from umpire.system.secret_forms import NAMES

_ENDINGS = (*NAMES, "passphrase", "_key", "_pat", "_pass", "_pwd")
# These are too common as the names of fields, as in {"key": "Enter"}.
_OF_A_VARIABLE = re.compile(
    r"(?i)API_?KEY|SECRET|PASSW(?:OR)?D|BEARER_TOKEN"
    r"|(?:(?<![A-Z])KEY(?:_ID)?|_AUTH_CONTENT|CREDENTIALS?|(?:CUSTOM|PROVIDER)_HEADERS)$"
    r"|(?:^|_)(?:PASS|COOKIE|DSN|AUTH|JWT|WEBHOOK(?:_URL)?|(?:TOKEN|KEY)_?\d+)$"
)
_HARMLESS = re.compile(r".*_DIR|GIT_CONFIG_KEY_\d+")
_SWITCHES = frozenset(("", "true", "false", "yes", "no", "on", "off", "none", *"0123456789"))


@cache
def names_a_secret(name: str) -> bool:
    """For the name of a key in a table, or of an argument."""
    return name.lower().endswith(_ENDINGS)


def is_secret_variable(name: str, value: str) -> bool:
    """For an environment variable. A switch such as `SKIP_AUTH=1` is not a secret."""
    return _names_a_secret_variable(name) and value.lower() not in _SWITCHES


@cache
def _names_a_secret_variable(name: str) -> bool:
    return not _HARMLESS.fullmatch(name) and (names_a_secret(name) or bool(_OF_A_VARIABLE.search(name)))
