"""How long the site takes to build, and to answer in a browser, as the trials grow.

python -m benchmarks.site_time
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from tests.support.browser import chromium
from umpire.evidence.records import OURS, Source
from umpire.evidence.store import Store
from umpire.evidence.trial import Trial
from umpire.site.build import build

SIZES, SCENARIOS, ATTEMPTS = (10_000, 100_000), 50, 5
MOST_SECONDS, MOST_GROWTH = 30, 1.5  # at the largest size; in time per trial


def trial(number: int, random: Random) -> Trial:
    configuration, rest = divmod(number, SCENARIOS * ATTEMPTS)
    status = random.choices(["passed", "failed", "unavailable"], [85, 13, 2])[0]
    return Trial.model_validate(
        {
            "run_id": f"run-{number}",
            "started_at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=number),
            "attempt": rest % ATTEMPTS + 1,
            "scenario": f"scenario-{rest // ATTEMPTS}",
            "scenario_version": "1",
            "harness": f"harness-{configuration % 4}",
            "provider": "provider",
            "model": f"model-{configuration // 4}",
            "status": status,
            "message": "" if status == "passed" else f"The verifier found {number} jobs left.",
            "duration_s": round(random.uniform(20, 400), 1),
            "cost_usd": round(random.uniform(0.001, 0.01) * (1 + configuration), 6),
            "transcript": f"$ sv restart app {number}\nok: run: app\n" * 50 if number % 10 == 0 else None,
        }
    )


def in_browser(site: Path) -> tuple[float, float]:
    """Until the wall is drawn, and the slowest of the other actions."""
    with chromium() as browser:
        page, times = browser.new_page(), []
        for action, shown in (
            (lambda: page.goto((site / "index.html").as_uri()), "button.cell"),
            (lambda: page.click("button.cell"), "dialog .status"),
            (lambda: page.keyboard.press("Escape"), "button.cell"),
            (lambda: page.fill("[name=q]", "model"), "button.cell"),
            (lambda: page.click("#tab-models"), ".card"),
            (lambda: page.click("#tab-cost"), ".point"),
        ):
            started = time.perf_counter()
            action()
            page.wait_for_selector(shown)
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            times.append(time.perf_counter() - started)
    return times[0], max(times[1:])


def main() -> None:
    print("| Trials | Build | Per trial | First paint of the wall | Slowest action |\n|--:|--:|--:|--:|--:|")
    per_trial = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["UMPIRE_HOME"], random = folder, Random(0)
            with Store() as store:
                trials = [trial(number, random) for number in range(size)]
                store.add([(Source(publisher=OURS, name="generated"), trials)])
            site = Path(folder, "site")
            started = time.perf_counter()
            build(site)
            seconds = time.perf_counter() - started
            per_trial.append(seconds / size)
            first, slowest = in_browser(site)
        growth = per_trial[-1] / per_trial[0]
        print(f"| {size:,} | {seconds:.1f} s | {growth:.2f} x | {first:.2f} s | {slowest:.2f} s |")
    sys.exit(seconds > MOST_SECONDS or growth > MOST_GROWTH)


if __name__ == "__main__":
    main()
