"""`umpire agent` against llama.cpp's server, in each of the three protocols.

    python -m benchmarks.agent_llama MODEL.gguf [--server llama-server]

The model may be as small as SmolLM2-135M-Instruct, and must use ChatML. The server runs on loopback with one thread,
first with the model's own chat template, and then with `agent_llama.jinja`, which makes the model say what a case
needs. Parsing, streaming, counting and refusing are all the server's own. Exits 1 if a case goes wrong.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2

PROVIDERS = ("anthropic", "openai", "chat")
CONTEXT_TOKENS, REPLY_TOKENS = 2048, 120
START_S = 120
CALL = r'<tool_call>\n{"name": "Read", "arguments": {"file_path": "PATH"}}\n</tool_call>'
READ = "Say: " + CALL.replace("PATH", "calc.py")
READ_TWO = READ + r"\n" + CALL.replace("PATH", "notes.txt")
ANSWER = "Say: It adds two numbers."


@dataclass(frozen=True)
class Case:
    """Each prompt goes on with the conversation of the one before."""

    name: str
    prompts: tuple[str, ...]
    ending: str  # the last prompt's status, or its kind of failure
    heard: str = ""  # what the transcripts must hold, once
    max_turns: int = 4
    settings: str = ""
    flags: tuple[str, ...] = ()


OWN_TEMPLATE = (
    Case("an answer", ("What is the capital of France? Answer in one word.",), "completed"),
    Case("a prompt that is too long", ("word " * CONTEXT_TOKENS,), "context_exceeded"),
    Case("a reply cut off by our limit", ("Write a long story.",), "output_limit", settings="max_output_tokens = 4"),
)
STRICT_TEMPLATE = (
    Case("a tool call, then --resume", (READ, ANSWER), "completed", heard="return a + b", max_turns=1),
    Case("a call that leaks as text", ("Say: <function=Read>calc.py</function>",), "timeout", "arrived as text", 1),
    Case("only reasoning", ("Say: <think>It adds two numbers.</think>",), "timeout", "held no text", 1),
    Case("reasoning, then an answer", ("Say: <think>It adds two.</think>Yes it does.",), "completed", "Yes it does."),
    Case("two calls in one reply", (READ_TWO,), "timeout", "a line of notes", 1),
    Case("an image for a text model", ("Look.",), "invalid_request", flags=("--image", "dot.gif")),
)


@contextmanager
def serving(program: str, model: Path, *flags: str) -> Iterator[str]:
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    argv = [program, "--model", str(model), "--host", "127.0.0.1", "--port", str(port), "--offline", "--threads", "1"]
    argv += ["--parallel", "1", "--temp", "0", "--ctx-size", str(CONTEXT_TOKENS), "--predict", str(REPLY_TOKENS)]
    env = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with subprocess.Popen([*argv, *flags], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(server, f"http://127.0.0.1:{port}")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def wait_for(server: subprocess.Popen[bytes], url: str) -> None:
    give_up_at = time.monotonic() + START_S
    while server.poll() is None and time.monotonic() < give_up_at:
        with suppress(httpx2.RequestError):
            if httpx2.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.2)
    sys.exit(f"The server did not start. To see why, run: {subprocess.list2cmdline(server.args)}")  # type: ignore[arg-type]


def play(case: Case, provider: str, url: str) -> str:
    """`ok`, or how it went wrong."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "work")
        work.mkdir()
        (work / "calc.py").write_text("def add(a, b):\n    return a + b\n")
        (work / "notes.txt").write_text("a line of notes\n")
        (work / "dot.gif").write_bytes(b"GIF89a" + bytes(20))
        Path(scratch, "config.toml").write_text(f"[retry]\ntimes = 0\n[agent]\n{case.settings}")
        transcript, record = Path(scratch, "run.json"), ""
        argv = [sys.executable, "-m", "umpire", "agent", "--json", "--max-turns", str(case.max_turns)]
        argv += ["--model", f"{provider}:local", "--base-url", url if provider == "anthropic" else f"{url}/v1"]
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "UMPIRE_HOME": scratch}
        for number, prompt in enumerate(case.prompts):
            flags = ["--transcript", str(transcript), "-p", prompt, *case.flags, *(["--resume"] if number else [])]
            done = subprocess.run([*argv, *flags], cwd=work, env=env, capture_output=True, text=True, check=False)
            steps = json.loads(transcript.read_text())["steps"]
            record += json.dumps([step for step in steps if step["source"] != "user"])
    envelope = json.loads(done.stdout)
    failure = envelope["outcome"]["failure"]
    ending = failure["kind"] if failure else envelope["outcome"]["status"]
    if ending != case.ending:
        return f"{ending}: {failure['message'] if failure else envelope['result']!r:.300}"
    return "ok" if not case.heard or record.count(case.heard) == 1 else f"`{case.heard}` is not recorded once"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", default="llama-server")
    given = parser.parse_args()
    program = shutil.which(given.server)
    if not program:
        parser.error(f"{given.server} was not found. Install llama.cpp, or name its server with --server.")
    strict = ("--chat-template-file", str(Path(__file__).with_suffix(".jinja")))
    print(f"| Case | {' | '.join(PROVIDERS)} |\n|---|---|---|---|")
    is_met = True
    for flags, cases in (((), OWN_TEMPLATE), (strict, STRICT_TEMPLATE)):
        with serving(program, given.model, *flags) as url:
            for case in cases:
                results = [play(case, provider, url) for provider in PROVIDERS]
                is_met &= set(results) == {"ok"}
                print(f"| {case.name} | {' | '.join(results)} |", flush=True)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
