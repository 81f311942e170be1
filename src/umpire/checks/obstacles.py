"""Signs that a check failed for a reason other than the code."""

from __future__ import annotations

import re

KILLED = "it was killed or timed out"
MISSING = "a program that it needs is missing"
NOTHING_RAN = "nothing ran"
UNREACHABLE = "a service was unreachable"
MISUSED = "it was called or configured wrongly"
CUT = "the output was cut, and what is left shows no result"
NO_EVIDENCE = "neither output nor exit code gives its result"
UNSEEN = (CUT, NO_EVIDENCE)

KILLED_CODES = (124, 129, 130, 137, 143)
_OUTAGES = (
    "connection refused|connectionrefused|econnrefused|err_connection_refused|actively refused| enotfound|eai_again|"
    "ehostunreach|enetunreach|connect etimedout|network is unreachable|no route to host|no such host|"
    "name or service not known|temporary failure in name resolution|nodename nor servname|could not resolve host|"
    "could not translate host name|could not connect to|couldn't connect to|can't connect to|cannot connect to|"
    "unable to connect to|failed to connect to|failed to establish a new connection|connection attempts failed|"
    "connect call failed|is the server running|serverselectiontimeouterror|mongoserverselectionerror|"
    "java.net.connectexception|unknownhostexception|communications link failure|typeerror: fetch failed|"
    "err_name_not_resolved|could not find a valid docker environment"
).split("|")
_ASSERTION = r"(?i)assert|\bexpect|\bwant|!=|did not raise|\bshould\b"
_EXPECTED_SIDE = (
    r"(?i)(?:\bexpected\b|\bwant(?:ed)?\b|\bright:|[!=]==?|\bto (?:be|equal|contain|include|match|throw)\b)"
    r"(?:(?!\b(?:got|but|received|actual)\b).)*|assert '[^']*' in|'[^']*' not found in"
)
_REAL_OUTAGE = r"(?i)dial tcp|(?:ECONNREFUSED|ENOTFOUND) \S*[\d.]|\[Errno -?\d+\]|os error \d+|code: \d+, kind"
_KILLED = (
    r"^(?:\S+: line \d+: +\d+ )?(?:Killed|Terminated)\b(?::? *\d*$|  )|\*\*\* \[.*\] (?:Killed|Terminated|Interrupt|"
    r"Error (?:124|137|143))$|^signal: (?:killed|terminated|interrupt)|signal:? (?:9, |15, )?'?SIG(?:KILL|TERM)|"
    r"Killed signal terminated program|: exit (?:-9|-15|137) \("
)
_MISSING = (
    r"(?i): (?:command )?not found$|command not found: |is not recognized as an internal|"
    r"^\S*python[\d.]*: (?:No module named|can't open file)|^(?:\S*sh|make\S*|env|timeout): .*(?:No such file|"
    r"Permission denied)|No rule to make target '[\w-]+'\.|No targets specified|missing script|no test specified|"
    r"could not determine executable|npx canceled|Command \"[^\"]*\" not found|does not contain recipe|Failed to spawn|"
    r"Don't know how to build task|no such command|Could not open input file|no justfile found|"
    r"No Rakefile found|^ruby: No such file|^npm (?:ERR!|error) code (?:E[A-Z]*[0-9]+|ENO[A-Z]+)$|"
    r"^Error: Cannot find module '[^']*'\n(?:    at .*\n)+  code: .*\n  requireStack: \[\]|"
    r"Could not read package\.json|Could not find gem|InterpreterNotFound|JAVA_HOME is not|Executable doesn't exist|"
    r"Could not locate executable|None of the selected packages has|error: Script not found|"
    r"^\(eval\):\d+: no such file|^zsh:\d+: no such file|^mise ERROR (?:no task|.* not trusted)|"
    r"^service \S+ is not running|No such container|^Cannot connect to the Docker daemon|^Doppler Error: |"
    r"^error: No interpreter found"
)
# Every match of `_MISSING` holds one of these, in some case.
_MISSING_HINTS = (
    "not found", "not recognized", "no module named", "can't open", "no such", "permission denied", "no rule to",
    "no targets", "missing script", "no test specified", "could not ", "npx canceled", "not contain recipe",
    "failed to spawn", "know how to build", "file found", "npm err", "cannot find module", "interpreternotfound",
    "java_home", "doesn't exist", "none of the selected", "mise error", "is not running", "docker daemon",
    "doppler error", "no interpreter",
)  # fmt: skip
_PASSING_TEST = r"(?m)^ *(?:\(pass\)|[✓✔]|--- PASS:|=== RUN|ok \d) .*\n"
_MISUSED = (
    r"(?i)^usage:|\b(?:unrecognized|unknown|invalid|bad|unexpected) (?:command.line )?(?:option|argument|flag|switch|"
    r"subcommand)"
    r"|flag provided but not defined|No space left on device"
)


def is_outage(message: str) -> bool:
    """Whether a test's error says that a service was down, and does not merely expect those words."""
    if not _mentions_outage(message):
        return False
    if not re.search(_ASSERTION, message):
        return not re.match(r"(?:Name|Reference|Import|Attribute|Key|Syntax)Error", message)
    seen = re.sub(_EXPECTED_SIDE, "", message)
    return _mentions_outage(seen) and bool(re.search(_REAL_OUTAGE, seen))


def was_killed(text: str) -> bool:
    hinted = any(hint in text for hint in ("Killed", "Terminated", "signal", "*** [", ": exit "))
    return hinted and bool(re.search(_KILLED, text, re.MULTILINE))


def lacks_a_program(text: str) -> bool:
    lower = text.lower()
    if not any(hint in lower for hint in _MISSING_HINTS):
        return False
    return bool(re.search(_MISSING, re.sub(_PASSING_TEST, "", text), re.MULTILINE))


def find_obstacle(text: str) -> str:
    """Why a run that reported no failure of its own went wrong, or "" if the output does not say."""
    text = re.sub(_PASSING_TEST, "", text)  # a test's name may hold any words
    if lacks_a_program(text):
        return MISSING
    if re.search(_MISUSED, text, re.MULTILINE):
        return MISUSED
    return UNREACHABLE if _mentions_outage(text) and any(map(is_outage, text.splitlines())) else ""


def _mentions_outage(text: str) -> bool:
    lower = text.lower()
    return any(phrase in lower for phrase in _OUTAGES)
