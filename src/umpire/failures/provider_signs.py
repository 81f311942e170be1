"""The codes, statuses and words by which providers name each kind of failure."""

from __future__ import annotations

import re

from umpire.failures.kinds import Kind
from umpire.failures.provider_reply import squash


def _codes(names: dict[Kind, str]) -> dict[str, Kind]:
    return {squash(name): kind for kind, words in names.items() for name in words.split()}


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# Codes that settle the matter.
EXACT_CODES = _codes(
    {
        Kind.QUOTA_EXHAUSTED: """insufficient_quota insufficient_credits insufficient_balance insufficient_funds
            insufficient_user_quota usage_limit_reached usage_not_included billing_error billing_not_active
            billing_hard_limit_reached billing_disabled budget_exceeded exceeded_current_quota_error payment_required
            credit_balance_exhausted credit_limit CreditsError Arrearage AccountOverdueError TerminalQuotaError
            project_spend_limit_exceeded organization_spend_limit_exceeded organization_usage_limit_exceeded
            session_budget_exceeded FreeUsageLimitError""",
        Kind.CONTEXT_EXCEEDED: """context_length_exceeded context_window_exceeded ContextWindowExceededError
            exceed_context_size_error model_max_prompt_tokens_exceeded prompt_too_long request_too_large""",
        Kind.POLICY_REJECTION: """content_filter content_filtered content_policy_violation ContentPolicyViolationError
            ResponsibleAIPolicyViolation moderation_blocked data_inspection_failed cyber_policy bio_policy
            SensitiveContentDetected unsupported_country_region_territory misalignment_policy_violation
            image_content_policy_violation""",
        Kind.MODEL_NOT_FOUND: """model_not_found model_not_supported model_not_available model_decommissioned
            model_deprecated unknown_model invalid_model unavailable_model DeploymentNotFound""",
        Kind.AUTHENTICATION: """invalid_api_key api_key_invalid api_key_expired wrong_api_key token_expired
            token_revoked token_invalidated invalid_token invalid_grant refresh_token_reused account_deactivated
            invalid_organization organization_restricted ExpiredTokenException UnrecognizedClientException
            InvalidSignatureException""",
        Kind.INVALID_REQUEST: """invalid_function_parameters unsupported_parameter unknown_parameter
            data_residency_mismatch invalid_image invalid_image_format invalid_base64_image invalid_image_url
            invalid_image_mode image_too_large image_too_small image_parse_error image_file_too_large
            image_file_not_found unsupported_image_media_type empty_image_file failed_to_download_image""",
        Kind.OUTPUT_LIMIT: "max_output_tokens",
        Kind.MALFORMED_TOOL_ARGUMENTS: "tool_use_failed malformed_function_call",
        Kind.UNAVAILABLE: """overloaded_error engine_overloaded engine_overloaded_error server_is_overloaded
            server_overloaded flex_unavailable model_capacity_exhausted ModelNotReadyException
            ModelTimeoutException""",
        Kind.NETWORK: "ECONNRESET ECONNREFUSED ENOTFOUND ETIMEDOUT EAI_AGAIN EHOSTUNREACH ENETUNREACH UND_ERR_SOCKET",
    }
)
# Codes that outrank the status, and that providers also use for neighbouring kinds.
BROAD_CODES = _codes(
    {
        Kind.RATE_LIMITED: """rate_limit_error rate_limit_exceeded rate_limited rate_limit_reached_error
            RateLimitReached too_many_requests too_many_requests_error resource_exhausted throttling throttling_error
            ThrottlingException""",
        Kind.AUTHENTICATION: """authentication_error invalid_authentication_error auth_error unauthenticated
            unauthorized permission_error permission_denied AccessDeniedException""",
    }
)
# Codes that providers put on anything. They count only where there is no status.
VAGUE_CODES = _codes(
    {
        Kind.INVALID_REQUEST: """invalid_request_error invalid_request invalid_argument invalid_prompt bad_request
            BadRequestError failed_precondition ValidationException executor_version_incompatible
            active_turn_not_steerable""",
        Kind.QUOTA_EXHAUSTED: "quota_exceeded quota_exhausted",
        Kind.MODEL_NOT_FOUND: "not_found not_found_error resource_not_found ResourceNotFoundException",
        Kind.NETWORK: "connection_failed",
        Kind.UNAVAILABLE: """api_error server_error internal internal_error internal_server_error unavailable
            service_unavailable timeout_error deadline_exceeded InternalServerException ServiceUnavailableException
            ModelStreamErrorException vector_store_timeout request_timeout sandbox_error""",
    }
)
STOP_REASONS = _codes(
    {
        Kind.OUTPUT_LIMIT: "length max_tokens max_output_tokens max_messages reasoning_deadline_exceeded",
        Kind.CONTEXT_EXCEEDED: "model_context_window_exceeded model_length",
        Kind.POLICY_REJECTION: """content_filter content_filtered refusal safety recitation prohibited_content
            blocklist spii sensitive guardrail_intervened""",
        Kind.MALFORMED_TOOL_ARGUMENTS: "malformed_function_call malformed_tool_use schema_enforcement_failed",
        Kind.UNAVAILABLE: "error network_error insufficient_system_resource",
    }
)
# Any other 4xx is an invalid request, and any other 5xx is unavailable.
STATUSES = {
    401: Kind.AUTHENTICATION,
    402: Kind.QUOTA_EXHAUSTED,
    403: Kind.AUTHENTICATION,
    404: Kind.MODEL_NOT_FOUND,
    407: Kind.NETWORK,
    408: Kind.UNAVAILABLE,
    410: Kind.MODEL_NOT_FOUND,
    413: Kind.CONTEXT_EXCEEDED,
    424: Kind.UNAVAILABLE,
    429: Kind.RATE_LIMITED,
    451: Kind.POLICY_REJECTION,
    498: Kind.UNAVAILABLE,
    499: Kind.UNAVAILABLE,
    511: Kind.NETWORK,
}

# Prose is matched in lower case, with spaces for underscores.
STATUS_IN_PROSE = re.compile(r"(?:^|\b(?:error|status|code|http(?:/[\d.]+)?)[\s:='\"(]{1,4})([45]\d\d)\b(?![.,]\d)")
SHORT_WINDOW = _any_of(r"per[ -]?(?:min|sec)", r"\b[rt]pm\b", r"\bqps\b", r"concurren", r"requests per base model")
LONG_WINDOW = _any_of(
    r"per[ -]?(?:day|week|month|86400s)", r"(?:calls|requests|tokens) ?/ ?(?:day|week|month)", r"daily|weekly|monthly"
)
_INCLUDED = r"\b(?:free|included|trial)[ -](?:usage|tier|plan|trial|credits?|requests|messages|tokens)"
# An allowance is a quota, unless it comes back soon.
ALLOWANCE = _any_of(
    LONG_WINDOW.pattern,
    r"(?:usage|session|plan|\d-hour) limit",
    r"hit your limit",
    r"(?:exceeded|exhausted|reached|used up|out of|no) (?:[\w']+ ){0,3}(?:quota|allowance|allocation)",
    r"(?:quota|allowance) (?:\w+ ){0,2}(?:exceeded|exhausted|reached|used up|spent)",
    r"exhausted your capacity",
    rf"{_INCLUDED} (?:(?!rate)\w+ ){{0,5}}(?:exceeded|exhausted|depleted|spent|expired|ended|used up|been used)",
    rf"(?:exhausted|used up|used all|spent all|out of) (?:\w+ ){{0,3}}{_INCLUDED}",
)
# The same in a code, as `squash` leaves it: `subscription:free-usage-exhausted`.
ALLOWANCE_IN_CODE = re.compile(
    r"(?:usage|allowance|credits?|spend|freetier|freequota|trial)(?:limit)?(?:exhausted|exceeded|reached|expired)"
)

# The first that matches, among the kinds that the status leaves open, wins.
PROSE = {
    # A server that cannot parse what the model wrote often quotes it, and it may hold any of the words below.
    Kind.MALFORMED_TOOL_ARGUMENTS: _any_of(
        r"(?:error parsing|failed to parse|malformed) (?:tool|function)[ -]call|tool[ -]call parsing failed",
        r"failed to call a function|tool call validation failed|model produced invalid sequence",
        r"xml syntax error on line \d|failed to parse xml|expected element type <[\w ]+> but have",  # Ollama
        r"failed to parse input at pos \d|model produced output that does not match the expected",  # llama.cpp
        r"tokens remaining (?:in message header|after extracting content-type)",  # vLLM's Harmony parser
    ),
    Kind.QUOTA_EXHAUSTED: _any_of(
        r"(?:insufficient|not enough|out of|no|more|purchase|available) (?:\w+ )?(?:credits?|balance|funds)\b",
        r"(?:credits?|balance) (?:\w+ ){0,2}(?:too low|exhausted|depleted|insufficient|not enough)",
        r"(?:doesn't|does not) have any credits|insufficient quota|positive balance|payment required",
        r"budget (?:\w+ ){0,2}exceeded|exceeded ?budget|(?:spend|spending|credit|billing hard) (?:limit|cap)",
        r"key limit exceeded|extra usage|billing (?:\w+ ){0,2}(?:disabled|not active|be enabled)|余额不足|欠费",
    ),
    Kind.RATE_LIMITED: _any_of(
        r"rate[ -]?limit", r"too many requests", r"throttl", r"tokens per min", r"too many tokens, please wait",
        r"resource (?:has been )?exhausted",
    ),
    Kind.CONTEXT_EXCEEDED: _any_of(
        r"(?:prompt|input|conversation|messages?|context) (?:is |are |was )?too (?:long|large)",
        r"(?:max(?:imum)?|available) (?:context|prompt|input|model|sequence) (?:len|size|window|tokens)",
        r"context ?(?:length|size|window|limit) ?(?:\w+ ){0,3}(?:exceed|overflow|is only|too)",
        r"(?:exceed|greater than|longer than|larger than|overflows)[^\n]{0,60}context (?:length|size|window|limit)",
        r"(?:input|prompt) (?:tokens?|length|characters)[^\n]{0,60}(?:exceed|only supports)",
        r"prompt contains \d+ tokens",
        r"model token limit|too many (?:\w+ )?tokens|reduce the length of|range of input length|context overflow",
        r"(?:entity|payload|request|body) (?:is )?too large|(?:payload|message) size[^\n]{0,20} exceeds",
        r"max tokens must be at least 1, got -|`inputs` tokens \+|prompt exceeds max",
    ),
    Kind.OUTPUT_LIMIT: _any_of(r"output limit was reached", r"response exceeded the \d+ output token"),
    Kind.POLICY_REJECTION: _any_of(
        r"content (?:filter|policy|management policy|moderation|exists risk)|usage (?:polic|guidelines)",
        r"(?:was|been|is) flagged|requires moderation|safety (?:system|filter|reasons|polic)|considered high risk",
        r"(?:inappropriate|prohibited|sensitive|unsafe) content|敏感",
        r"(?:location|country|region|territory) (?:is )?not supported|not available in your (?:region|country)",
    ),
    Kind.AUTHENTICATION: _any_of(
        r"(?:invalid|incorrect|missing|expired|no|wrong) (?:x-)?(?:api[ -]?key|(?:bearer|access) token|credential)",
        r"(?:api[ -]?key|(?:auth\w*|access|security|refresh) token)[^\n.]{0,40}(?:invalid|not valid|expired|revoked)",
        r"api[ -]?key (?:is |was )?(?:missing|not found|reported as leaked)|credential is only authorized",
        r"(?:organization|account) (?:has been|is|was) (?:disabled|deactivated|suspended|restricted)",
        r"authentication ?(?:error|fail|required)|unauthorized|unauthenticated|not logged in",
        r"authorization header is badly",
    ),
    Kind.MODEL_NOT_FOUND: _any_of(
        r"\bmodel:?(?: \S+)? (?:was |is |does |has been )?(?:not found|not exist|decommissioned|deprecated|retired)",
        r"\bmodel(?: \S+)? is (?:not supported(?! for)|no longer)|model not supported|model identifier is invalid",
        r"(?:unknown|invalid|unsupported|no such) model\b|not a valid model|no endpoints found|model names are",
        r"(?:have|no) access to (?:the )?model|not allowed to access model|on-demand throughput|模型不存在",
    ),
    Kind.UNAVAILABLE: _any_of(
        r"overloaded|(?:service|temporarily) unavailable|internal server error|bad gateway|gateway time-?out",
        r"no healthy upstream|upstream connect error|(?:at|over|no) capacity|server is busy",
    ),
    Kind.NETWORK: _any_of(
        r"connection ?(?:error|refused|reset|closed|aborted|timed out|failed)|(?:unable to|could not|cannot) connect",
        r"\be(?:connreset|connrefused|notfound|timedout|hostunreach|netunreach)\b|eai again|getaddrinfo",
        r"fetch failed|socket hang up|name resolution|network (?:error|is unreachable)|request timed out",
        r"stream disconnected|error sending request|certificate verify failed|self[ -]signed certificate",
    ),
    Kind.INVALID_REQUEST: _any_of(
        r"(?:invalid|unknown|unrecognized) (?:request )?(?:url|path|endpoint|route)|page not found|cannot post",
        r"(?:item|response) with id \S+ not found",
    ),
}  # fmt: skip
# llama.cpp answers 500 to a request that its chat template, its model or its flags cannot take.
UNFIT_REQUEST = _any_of(r"jinja exception", r"requires --jinja", r"(?:image|audio) input is not supported")
BOT_CHALLENGE = _any_of(r"^just a moment", r"^attention required")
