"""What secrets look like. Each form's first group is the secret.

Stored fingerprints hold masked text. So a form in `FORMS` is never changed or moved: a new one goes at the end, and
leaves alone whatever an earlier one has masked.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

NAMES = ("secret", "token", "password", "passwd", "api_key", "apikey", "api-key", "access_key", "private_key")
SHORTEST_TOKEN = 19
PRIVATE_KEYS = (
    r"PRIVATE KEY-----(?:\s|\\n)*((?:[A-Za-z0-9+/=:,\s]|\\n|-(?!-)){20,})",
    r"PRIVATE KEY BLOCK-----(?:\s|\\n)*((?:[A-Za-z0-9+/=:,.()\s]|\\n|-(?!-)){20,})",
)

# How providers' tokens start. The list follows the rules of gitleaks, a secret scanner.
_PREFIXES = r"""
    sk-|[sr]k_(?:live|test|prod)_|gh[posur]_|github_pat_|gl(?:pat|cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|soat)-|GR1348941
    |xox[a-z][.-]|xapp-|pypi-|xai-|npm_|hf_|api_org_|gsk_|whsec_|AIza|ya29\.|GOCSPX-|pplx-|ops_eyJ|AGE-SECRET-KEY-1
    |p8e-|LTAI|AKCp|cmVmd|ABSK|bedrock-api-key-|CLOJARS_|do[opr]_v1_|dp\.(?:pt|st|ct|sa)\.|duffel_(?:test|live)_
    |dt0c01\.|EZ[AT]K|EAA[ACM]|FLWSECK|fo1_|fm1[ar]_|fm2_|fio-u-|eyJrIjoi|glc_|glsa_|HRKU-|s-s4t2(?:ud|af)-|lin_api_
    |ntn_|sha256~|pscale_(?:tkn|oauth|pw)_|PMAK-|pnu_|rdme_|rubygems_|tk-us-|SG\.|xkeysib-|sntry[su]_|sm_[aps]at_
    |shippo_(?:live|test)_|shp(?:at|ca|pa|ss)_|sgp_|sq0(?:atp|csp)-|hv[bs]\.|NRAK-|ATATT3|ZXlK
"""
# Tokens whose start alone says too little.
_SHAPES = r"""
    (?:A3T[A-Z0-9]|A[KS]IA|ABIA|ACCA)[A-Z0-9]{16}|A3-[A-Z0-9]{6}-[A-Z0-9-]{29,30}|API-[A-Z0-9]{26}|SK[0-9a-fA-F]{32}
    |dapi[a-f0-9]{32}|pul-[a-f0-9]{40}|ico-[A-Za-z0-9]{32}|v1\.0-[a-f0-9]{24}-[a-f0-9]{146}
    |pat[A-Za-z0-9]{14}\.[a-f0-9]{64}|[ps]at\.[\w-]{22}\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{20}
    |[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}|[\w~.]{3}\dQ~[\w~.-]{31,34}|[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk
    |eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*
"""
TOKEN_SIGN = rf"(?x)(?<![A-Za-z0-9])(?:{_PREFIXES}|eyJ|{_SHAPES})"
_TOKEN = rf"(?x)(?<![A-Za-z0-9])((?:{_PREFIXES})[\w.+/=-]{{15,}}[\w=]|(?:{_SHAPES})(?![A-Za-z0-9]))"

_NAMED = rf"(?i)(?:{'|'.join(NAMES)})(?:_?(?:key|value|base))?[\"'\]]{{0,2}}[ \t]*"
_ASSIGNED = r"(?:_?(?:key|value|base))?(?:\\*[\"'])?\]?[ \t]*(?:=>|:=|[=:])[ \t]*"
_PASSWORD = r"(?i)(?:pass(?:word|wd|phrase)|secret|_pass|_pwd)"
_STRONG_NAME = rf"(?i)(?:{'|'.join(NAMES)}|passphrase|_pass|_pwd)"
_WEAK_NAME = r"(?i)(?:secret|token|passw(?:or)?d|(?:[_-]|api|account)key|credentials?|_auth)(?:[_-]\w{1,20})?"
_WEAK_CUES = ("secret", "token", "pass", "key", "credential", "_auth")
_QUOTE = r"\\*[\"']"  # perhaps escaped, as in JSON inside a string
_STRONG_CUES = (*NAMES, "pass", "_pwd")
_RANDOM = r"((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}={0,2})"
_WITH_SYMBOLS = r"=([^\s\"'=,;&(){}\[\]$][^\s\"'=,;&(){}\[\]]{5,}={0,2})(?![^\s\"',;&)}\]])"
_CREDENTIALS = r"(?:[\w-]{1,20} )?([\w.~+/:-]{12,}={0,2})(?![\w(\[])"  # after any scheme

_WORD = re.compile(r"(?:[a-z]{0,15}(?:[A-Z][a-z]{1,15})*|[A-Z]{1,15})\d{0,8}[a-z]?")
_PLACEHOLDER = re.compile(r"^\$(?:[A-Z_\d]+|[a-z_]+)(?:$|/)|\$[({]|\{\{|\{[\w.\[\]()]*\}|^[<{].*[>}]$|^%.*[s%]$|^\W+$")


def is_words(text: str) -> bool:
    """Whether it reads as a name or a path, such as `sk_live_keys_are_refused`."""
    return all(_WORD.fullmatch(piece) for piece in re.split(r"[_./=+-]", text))


def _is_random(text: str) -> bool:
    return not is_words(text)


def _is_literal(text: str) -> bool:
    return not _PLACEHOLDER.search(text)


def _is_passphrase(text: str) -> bool:
    """Not a label or a message, nor the code between two strings."""
    return _is_literal(text) and not re.search(r"(?i)password|passphrase|secret|^[\s,)+.]|\s$", text)


class Kind(Enum):
    TOKEN = auto()  # unmistakable wherever it stands
    PLACED = auto()  # it stands where a secret would
    UNQUOTED = auto()  # likewise, but in source code it would be an expression


@dataclass(frozen=True)
class Form:
    kind: Kind
    cues: tuple[str, ...]  # it is tried only on a line that holds one of these, in lower case
    source: str
    confirms: Callable[[str], bool] | None = None  # of the secret. Every form but the oldest has one

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)


FORMS = (
    Form(Kind.TOKEN, ("sk-", "sk_", "rk_"), r"\b((?:sk-|[sr]k_(?:live|test)_)[\w-]{16,})"),
    Form(Kind.TOKEN, ("gh", "github_pat_"), r"(?<![A-Za-z0-9])((?:gh[posur]|github_pat)_\w{20,})"),
    Form(Kind.TOKEN, ("glpat-", "xox", "pypi-", "xai-"), r"\b((?:glpat|xox[a-z]|pypi|xai)-(?=[\w-]*\d)[\w-]{16,})"),
    Form(Kind.TOKEN, ("npm_", "hf_", "gsk_", "whsec_"), r"\b((?:npm|hf|gsk|whsec)_[A-Za-z0-9]{24,})"),
    Form(Kind.TOKEN, ("akia", "asia"), r"\b(A[KS]IA[A-Z0-9]{16})\b"),
    Form(Kind.TOKEN, ("aiza",), r"\b(AIza[\w-]{30,})"),
    Form(Kind.TOKEN, ("eyj",), r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    Form(Kind.PLACED, ("bearer ", "basic "), r"(?i)\b(?:bearer|basic) ((?=[\w.~+/-]*[\d=])[\w.~+/=-]{12,})"),
    Form(Kind.PLACED, ("://",), r"://[^\s:/@\"']{0,100}:([^\s/@\"'{$]{1,200})@"),
    Form(Kind.PLACED, NAMES, _NAMED + r"(?::[ \t]*\w+[ \t]*=|=>|:=|==|[=:])[ \t]*[bru]?[\"']([^\s\"'\\{$]{6,})[\"']"),
    Form(Kind.UNQUOTED, NAMES, _NAMED + r"(?:=[ \t]*|:[ \t]+(?=\S*\d))([^\s\"'=,;&(){}\[\]$]{6,})(?![^\s\"',;&)}\]])"),
    Form(Kind.UNQUOTED, ("--",), rf"(?i)--[\w-]{{0,20}}(?:{'|'.join(NAMES)}) ([^\s\"'$-][^\s\"']{{5,}})"),
    Form(Kind.TOKEN, ("",), _TOKEN, _is_random),
    Form(Kind.PLACED, ("://",), r"://[^\s:/@\"']{0,100}:([^\s/@\"']{1,200})@", _is_literal),
    Form(Kind.PLACED, _STRONG_CUES, rf"{_STRONG_NAME}{_ASSIGNED}{_QUOTE}([^\s\"'\\]{{6,}}){_QUOTE}", _is_literal),
    Form(Kind.PLACED, _STRONG_CUES, rf"{_PASSWORD}{_ASSIGNED}{_QUOTE}([^\"'\\]{{8,200}}){_QUOTE}", _is_passphrase),
    Form(Kind.PLACED, _WEAK_CUES, rf"{_WEAK_NAME}{_ASSIGNED}{_QUOTE}{_RANDOM}{_QUOTE}", _is_random),
    Form(Kind.UNQUOTED, _WEAK_CUES, rf"{_WEAK_NAME}{_ASSIGNED}{_RANDOM}(?![\w(\[])", _is_random),
    Form(Kind.UNQUOTED, _STRONG_CUES, _STRONG_NAME + _WITH_SYMBOLS, _is_literal),
    Form(Kind.PLACED, ("authorization",), rf"(?i)authorization{_ASSIGNED}(?:{_QUOTE})?{_CREDENTIALS}", _is_random),
    Form(Kind.PLACED, ("cookie",), rf"(?i)cookie{_ASSIGNED}(?:{_QUOTE})?([\w.-]{{1,60}}=[^\"'\\]{{12,}})", _is_literal),
    Form(Kind.PLACED, ("curl ",), r"(?<= )(?:-u|--user)[ =]?[\"']?[^\s:\"']{1,100}:([^\s\"']{6,})", _is_literal),
    Form(Kind.PLACED, ("password",), r"(?i)password(?:>|\" value=\")([^<\"\s]{6,})(?:</|\")", _is_literal),
    Form(Kind.PLACED, ("hooks",), r"(?:hooks\.slack\.com/\w+|discord\.com/api/webhooks)/([\w/+-]{30,})", _is_random),
    Form(Kind.PLACED, ("_pat",), rf"(?i)_pat{_ASSIGNED}{_QUOTE}{_RANDOM}{_QUOTE}", _is_random),
    Form(Kind.UNQUOTED, ("_pat",), rf"(?i)_pat{_ASSIGNED}{_RANDOM}(?![\w(\[])", _is_random),
)

# A line is looked at only if it holds a token or one of these: a cue, and what must follow it. Both are in lower case.
_BEFORE_A_VALUE = r"[\w-]{0,27}[\\\"'\]]{0,5}[ \t]*(?:[=:>]|value=)"
SIGNS = {
    **dict.fromkeys(("secret", "token", "pass", "_pwd", "credential", "auth", "cookie"), _BEFORE_A_VALUE),
    "key": r"(?<=[_it-]key)" + _BEFORE_A_VALUE,
    "_pat": r"\b" + _BEFORE_A_VALUE,
    "--": r"[\w-]{0,20}(?:secret|token|password|passwd|key) ",
    "://": r"(?:[^\s/]{1,302}@|hooks\.slack|discord\.com)",
    "bearer ": r"\S{12}",
    "basic ": r"\S{12}",
    "curl ": "",
}
