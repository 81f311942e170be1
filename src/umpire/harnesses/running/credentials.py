"""Which of the user's variables an arm may see."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from umpire.system.secret_names import is_secret_variable

_AWS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
)
_VERTEX = ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN")
_GEMINI = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY")

# Each provider's credentials, under the name that harnesses give it. Any other provider has NAME_API_KEY.
_PROVIDERS: dict[str, Sequence[str]] = {
    "amazon-bedrock": _AWS,
    "anthropic": ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"],
    "azure": ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_CLIENT_SECRET"],
    "chat": ["OPENAI_API_KEY"],
    "fireworks-ai": ["FIREWORKS_API_KEY"],
    "gemini": _GEMINI,
    "github-copilot": ["COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"],
    "google": _GEMINI,
    "google-vertex": _VERTEX,
    "google-vertex-anthropic": _VERTEX,
    "huggingface": ["HF_TOKEN"],
    "local": ["OPENAI_API_KEY"],
    "moonshotai": ["MOONSHOT_API_KEY"],
    "opencode-go": ["OPENCODE_API_KEY"],
    "togetherai": ["TOGETHER_API_KEY"],
    "vercel": ["AI_GATEWAY_API_KEY"],
    "zai": ["ZHIPU_API_KEY"],
    "zai-coding-plan": ["ZHIPU_API_KEY"],
}
# A harness that is given no model picks one of these providers, by the keys that it finds.
COMMON_PROVIDERS = ("anthropic", "openai", "openrouter", "gemini", "groq", "xai", "deepseek")

_NEEDED_BY_ALL = re.compile(r"(?i)PATH|HOME|USER|SHELL|TMPDIR|LANG|LC_\w+|XDG_\w+|\w+_PROXY|SSL_CERT_\w+|UMPIRE_HOME")
# These variables tie a program to the conversation, or the git hook, that started Umpire.
_OF_A_SESSION = re.compile(
    r"CLAUDECODE|CLAUDE_(?:PROJECT_DIR|ENV_FILE|PLUGIN_(?:ROOT|DATA))"
    r"|CLAUDE_CODE_(?:ENTRYPOINT|SSE_PORT|SESSION_ID|CHILD_SESSION|SIMPLE|SAFE_MODE)|CODEX_(?:THREAD|SESSION)_ID"
    r"|COPILOT_(?:CLI|PROJECT_DIR|AGENT_SESSION_ID)|GEMINI_(?:CLI|SESSION_ID|PROJECT_DIR)"
    r"|GEMINI_CLI_(?:IN_SHELL|NESTED_SESSION|IDE_\w+)|OPENCODE(?:_PID|_PURE)?|GPTME_(?:NAME|LOGDIR|WORKSPACE)"
    r"|GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)|UMPIRE_(?:PROMPT_FILE|READ_ONLY|MAX_COST)"
)


def keys_of(*providers: str) -> set[str]:
    keys: set[str] = set()
    for provider in providers:
        usual_key = re.sub(r"\W", "_", provider).upper() + "_API_KEY"
        keys.update(_PROVIDERS.get(provider, [usual_key]))
    return keys


def visible(env: Mapping[str, str], own: Collection[str], others: Collection[str]) -> dict[str, str]:
    """The variables that an arm may see. `own` names its credentials, and `others` names all the known ones."""

    def is_hidden(name: str) -> bool:
        claimed = name in others and not _NEEDED_BY_ALL.fullmatch(name)
        is_secret = is_secret_variable(name, env[name]) or name in _AWS  # some say where a token is kept
        return claimed or is_secret or bool(_OF_A_SESSION.fullmatch(name))

    return {name: value for name, value in env.items() if name in own or not is_hidden(name)}
