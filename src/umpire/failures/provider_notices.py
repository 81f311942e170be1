"""The words in which harnesses report a failure that they give no field for."""

from __future__ import annotations

import re

from umpire.failures.kinds import Kind

# Matched as providers' prose is, and ahead of it, but only where there is no status.
HARNESS_PROSE = {
    kind: re.compile("|".join(patterns))
    for kind, patterns in {
        Kind.CONTEXT_EXCEEDED: [
            r"ran out of room in the model's context",
            r"reached its context window",
            r"exceeds the model's prompt budget",
        ],
        Kind.OUTPUT_LIMIT: [r"reason: max output tokens", r"response was truncated because"],
        Kind.POLICY_REJECTION: [r"response was blocked (?:due to|by)"],
        Kind.MALFORMED_TOOL_ARGUMENTS: [r"stream ended with (?:malformed function|unexpected tool) call"],
        Kind.AUTHENTICATION: [
            r"missing environment variable: `",
            r"no authentication information found",
            r"(?:api key|token)\W* (?:is )?not set",
            r"no api key found",
        ],
        Kind.UNAVAILABLE: [r"experiencing high demand"],
        Kind.PROTOCOL_ERROR: [
            r"(?:missing|without a) finish reason",
            r"ended without (?:sending )?any (?:chunks|output)",
            r"incomplete json segment",
            r"returned (?:an )?empty (?:or malformed )?response",
            r"thoughts but no final response",
        ],
        Kind.NETWORK: [r"peer closed connection", r"unexpected eof during", r"api error: terminated"],
        Kind.TIMEOUT: [r"maximum session turns", r"^loop detected"],
    }.items()
}

RETRYING = re.compile(r"(?i)\bretrying\b|\bwill retry\b|\bretry (?:in |#?\d)|\breconnecting\b")
CODEX_RETRY = re.compile(r"(?s)Reconnecting\.\.\. [^(]*(?:\((?P<cause>.*)\))?")
CODEX_REFUSED_EDIT = re.compile(r"error=patch rejected: (?P<cause>.*)")
CODEX_RESET = re.compile(r"again at (?:(?P<day>\w{3} \d\d?)\w\w, (?P<year>\d{4}) )?(?P<time>\d\d?:\d\d [AP]M)")
COPILOT_HOOK_DENIAL = re.compile(r"Denied by \w+ hook")
# What follows either of these is the error as Node prints it.
GEMINI_RETRY = re.compile(r"Attempt (?P<number>\d{1,4}) failed")
GEMINI_ERROR = re.compile(r"Error when talking to Gemini API(?: Full report available at: .*?\.json)?")
GPTME_FATAL = "Fatal error occurred"
GPTME_RETRY = re.compile(r"transient error \(status (?P<status>\w+)\)")
GPTME_GUESSED_PRICE = re.compile(r"Unknown model\b")
OPENCODE_FAILED_REQUEST = "stream error"
