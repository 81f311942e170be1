"""Which of the user's variables an arm may see."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from umpire.system.secret_names import is_secret_variable

_AWS = "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK"
_AWS += " AWS_CONTAINER_AUTHORIZATION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AWS_WEB_IDENTITY_TOKEN_FILE"
_VERTEX = "GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_ACCESS_TOKEN CLOUDSDK_AUTH_ACCESS_TOKEN"
_GEMINI = "GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_API_KEY"

# By the names that harnesses give them. Any other provider has NAME_API_KEY.
_PROVIDERS = {
    "amazon-bedrock": _AWS,
    "anthropic": "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS",
    "azure": "AZURE_API_KEY AZURE_OPENAI_API_KEY AZURE_OPENAI_AD_TOKEN AZURE_CLIENT_SECRET",
    "chat": "OPENAI_API_KEY",
    "fireworks-ai": "FIREWORKS_API_KEY",
    "gemini": _GEMINI,
    "github-copilot": "COPILOT_GITHUB_TOKEN GH_TOKEN GITHUB_TOKEN",
    "google": _GEMINI,
    "google-vertex": _VERTEX,
    "google-vertex-anthropic": _VERTEX,
    "huggingface": "HF_TOKEN",
    "local": "OPENAI_API_KEY",
    "moonshotai": "MOONSHOT_API_KEY",
    "opencode-go": "OPENCODE_API_KEY",
    "togetherai": "TOGETHER_API_KEY",
    "vercel": "AI_GATEWAY_API_KEY",
    "zai": "ZHIPU_API_KEY",
    "zai-coding-plan": "ZHIPU_API_KEY",
}
# Those among which a harness with no model chooses by the keys that it finds.
COMMON_PROVIDERS = ("anthropic", "openai", "openrouter", "gemini", "groq", "xai", "deepseek")

_NEEDED_BY_ALL = re.compile(r"(?i)PATH|HOME|USER|SHELL|TMPDIR|LANG|LC_\w+|XDG_\w+|\w+_PROXY|SSL_CERT_\w+|UMPIRE_HOME")
# They tie a program to the agent's session, or the git hook, that Umpire was started from.
_OF_A_SESSION = re.compile(
    r"CLAUDECODE|CLAUDE_(?:PROJECT_DIR|ENV_FILE|PLUGIN_(?:ROOT|DATA))"
    r"|CLAUDE_CODE_(?:ENTRYPOINT|SSE_PORT|SESSION_ID|CHILD_SESSION|SIMPLE|SAFE_MODE)|CODEX_(?:THREAD|SESSION)_ID"
    r"|COPILOT_(?:CLI|PROJECT_DIR|AGENT_SESSION_ID)|GEMINI_(?:CLI|SESSION_ID|PROJECT_DIR)"
    r"|GEMINI_CLI_(?:IN_SHELL|NESTED_SESSION|IDE_\w+)|OPENCODE(?:_PID|_PURE)?|GPTME_(?:NAME|LOGDIR|WORKSPACE)"
    r"|GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)|UMPIRE_(?:PROMPT_FILE|READ_ONLY|MAX_COST)"
)


def keys_of(*providers: str) -> set[str]:
    usual = (_PROVIDERS.get(name) or re.sub(r"\W", "_", name).upper() + "_API_KEY" for name in providers)
    return {key for keys in usual for key in keys.split()}


def visible(env: Mapping[str, str], own: Collection[str], others: Collection[str]) -> dict[str, str]:
    """`own` names the arm's credentials, and `others` those that are known to be anyone's."""

    def is_hidden(name: str) -> bool:
        claimed = name in others and not _NEEDED_BY_ALL.fullmatch(name)
        is_secret = is_secret_variable(name, env[name]) or name in _AWS.split()  # some say where a token is kept
        return claimed or is_secret or bool(_OF_A_SESSION.fullmatch(name))

    return {name: value for name, value in env.items() if name in own or not is_hidden(name)}
