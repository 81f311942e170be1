"""Claude Code in a sandbox."""

from umpire.harnesses.running.wiring import Sandboxing, Trial, Wiring


def _wire(trial: Trial) -> Wiring:
    model = trial.model
    env = {
        "ANTHROPIC_BASE_URL": trial.url,
        "ANTHROPIC_API_KEY": trial.token,
        "CLAUDE_CODE_MAX_RETRIES": str(trial.retries),
    }
    env |= {f"ANTHROPIC_DEFAULT_{size}_MODEL": model for size in ("HAIKU", "SONNET", "OPUS")}
    env |= {"CLAUDE_CODE_SUBAGENT_MODEL": model, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    args = ["--dangerously-skip-permissions", "--disallowedTools", "WebSearch,WebFetch", *trial.effort("--effort")]
    return Wiring(model, env, args)


SANDBOXING = Sandboxing(speaks=("messages",), takes_effort=True, wire=_wire)
