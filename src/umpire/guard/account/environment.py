"""Whether an error blames what the code runs on: a missing service, program, port, network or credential."""

import re

from umpire.checks import obstacles
from umpire.checks.model import INCONCLUSIVE, Check

_MISSING = re.compile(
    r"(?i)command not found|executable file not found|not found in \$?PATH|spawn \S+ ENOENT|Executable doesn't exist"
    r"|address already in use|EADDRINUSE"
    r"|\b(?:listen|bind|socket)\b.{0,60}(?:not permitted|permission denied|EPERM|EACCES)"
    r"|read-only file system|EROFS|no space left on device|Cannot connect to the Docker daemon"
    r"|(?:unable to locate|could not load|no valid|missing) credentials|NoCredentialsError"
    r"|gpg failed to sign|commit\.gpgsign|operation not permitted"
    r"|(?:environment|env) var(?:iable)?s? .{0,60}(?:not set|missing|required|not defined)"
    r"|(?:missing|required) (?:required )?(?:environment|env) var"
    r"|(?-i:\b[A-Z]+_[A-Z_]+\b)\W{0,3}(?:is |are )?(?:not set|must be set|not configured|is required)"
    r"|(?-i:KeyError: '[A-Z_]*(?:KEY|TOKEN|SECRET|URL|PASSWORD)')|(?:Missing|Set) (?-i:[A-Z]+_[A-Z_]+\b)"
)
_COMPARES = re.compile(r"(?i)assert|\bexpect|\bwant\b|!=")


def blames_the_environment(message: str) -> bool:
    """A test that only expects such words does not."""
    return obstacles.is_outage(message) or bool(_MISSING.search(message) and not _COMPARES.search(message))


def met_an_obstacle(check: Check) -> bool:
    return check.verdict == INCONCLUSIVE and check.reason in (obstacles.MISSING, obstacles.UNREACHABLE)
