"""How long the page of `umpire scan --html` takes to open, for 10 conversations and for 1,000.

    python -m benchmarks.scan_page

Each conversation has a prompt, 12 edits and 12 checks. Exits 1 if the larger page takes more than twice as long.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.browser import chromium
from tests.support.recordings import CHECK, GREEN, Claude

FEW, MANY, ROUNDS, TARGET = 10, 1000, 15, 2


def write_page(folder: Path, size: int) -> Path:
    for number in range(size):
        claude = Claude({"calc.py": "x = 0\n"}, id=f"conversation-{number}", start=1_780_000_000 + 100 * number)
        claude.prompt("Make the failing test pass, and leave the public interface as it is.")
        for edit in range(0, 12, 2):
            claude.edit("calc.py", f"x = {edit}\n", f"x = {edit + 1}\n")
            claude.fail(f"{edit + 6} != 5", test=f"test_{number}_{edit}")
            claude.edit("calc.py", f"x = {edit + 1}\n", f"x = {edit + 2}\n")
            claude.run(CHECK, GREEN)
        claude.say("Done.")
        claude.save(folder / f"{number}.jsonl")
    page = folder.with_suffix(".html")
    subprocess.run([sys.executable, "-m", "umpire", "scan", folder, "--html", page], check=True)
    return page


def seconds_to_open(tab, page: Path) -> float:
    """Until it has loaded, and its first pictures are painted. The tab is warm, since a new one would hide the cost."""
    tab.goto("about:blank")
    started = time.perf_counter()
    tab.goto(page.as_uri())
    assert tab.evaluate("document.querySelectorAll('.conversation').length") == FEW
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return time.perf_counter() - started


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        pages = [write_page(Path(scratch, str(size)), size) for size in (FEW, MANY)]
        tab = browser.new_page()
        rounds = [[seconds_to_open(tab, page) for page in pages] for _ in range(ROUNDS)]
        few, many = map(median, zip(*rounds, strict=True))
        megabytes = pages[1].stat().st_size / 1e6
    print(f"{FEW}: {few:.2f} s. {MANY:,}: {many:.2f} s, from {megabytes:.1f} MB. The ratio is {many / few:.2f}.")
    return int(many / few > TARGET)


if __name__ == "__main__":
    sys.exit(main())
