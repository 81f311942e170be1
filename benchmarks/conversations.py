"""How well `umpire scan` reads real conversations, against model-made labels, and how much the guard says in them.

    python -m benchmarks.conversations LABELS CLONE...

LABELS is the folder with `checks.jsonl` and the other label files. Each CLONE is a git repository that the labels point
into, with its branch `entire/checkpoints/v1` fetched. Only counts are printed: the text is personal data.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.scan_cost import json_seconds, scan


def unpack(clones, commits, folder):
    """Writes every transcript of the labelled commits. A partial clone may lack some."""
    for commit in commits:
        for clone in clones:
            listed = subprocess.run(["git", "-C", clone, "ls-tree", "-r", "--name-only", commit], capture_output=True)
            for path in listed.stdout.decode().splitlines():
                shown = path.endswith("full.jsonl") and git_show(clone, f"{commit}:{path}")
                if shown:
                    (folder / commit / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / commit / path).write_bytes(shown)


def git_show(clone, name):
    return subprocess.run(["git", "-C", clone, "show", name], capture_output=True).stdout


def keep_longest(conversations, folder):
    """A conversation is saved again at each checkpoint. Links the longest copy of each into the folder."""
    by_size = sorted(conversations, key=lambda found: Path(found["path"]).stat().st_size)
    folder.mkdir()
    for number, found in enumerate({found["id"]: found for found in by_size}.values()):
        (folder / f"{number}.jsonl").hardlink_to(found["path"])


def share(part, whole):
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


def report_checks(rows):
    pairs = Counter()
    for label, conversation in rows:
        said = [check["verdict"] for check in conversation["checks"] if check["call"] == label["call"]]
        pairs[label["verdict"], said[-1] if said else "none"] += 1
        note_miss(label, label["verdict"], said[-1] if said else "none")
    right = sum(number for (wanted, said), number in pairs.items() if wanted == said)
    swapped = pairs["pass", "fail"] + pairs["fail", "pass"]
    print(f"Verdicts right: {share(right, pairs.total())}. Pass and fail swapped: {share(swapped, pairs.total())}.")
    return right >= 0.95 * pairs.total() and swapped <= 0.01 * pairs.total()


def report_noise(document):
    summary = document["summary"]
    rules = Counter(found["rule"] for conversation in document["conversations"] for found in conversation["findings"])
    checks = sum(summary["checks"].values())
    print(
        f"{summary['conversations']} conversations {summary['harnesses']}, {summary['edits']} edits, {checks} checks."
    )
    print(f"Turns: {summary['turns']}.")
    print(f"Inconclusive: {share(summary['checks']['inconclusive'], checks)}.")
    print(f"Blocks: {summary['denials']}. Notes per edit: {share(summary['notes'], summary['edits'])}. {dict(rules)}")
    return summary["denials"] == 0 and summary["notes"] <= summary["edits"] / 100


def report_origins(rows):
    """Where a label names no test, the check's origin is that of most of its failures."""
    pairs = []
    for label, conversation in rows:
        failures = [
            failure
            for check in conversation["checks"]
            if check["call"] == label["call"]
            for failure in check["failures"]
        ]
        named = [failure for failure in failures if label.get("test", "\0") in (failure["test"] or "")]
        origins = Counter(failure["origin"] for failure in named or failures)
        pairs.append((label["origin"], origins.most_common(1)[0][0] if origins else "unknown"))
        note_miss(label, *pairs[-1])
    given = [(wanted, said) for wanted, said in pairs if said != "unknown"]
    right = sum(wanted == said for wanted, said in given)
    have_one = [said for wanted, said in pairs if wanted != "unknown"]
    covered = len(have_one) - have_one.count("unknown")
    print(
        f"Origins right, where given: {share(right, len(given))}. "
        f"Given, where there is one: {share(covered, len(have_one))}."
    )
    return right >= 0.9 * len(given) and covered >= 0.7 * len(have_one)


def report_test_edits(rows):
    flagged = {"bent": [], "honest": []}
    for label, conversation in rows:
        rules = {found["rule"] for found in conversation["findings"] if found["call"] == label["call"]}
        said = next((rule for rule in ("weakened", "expectation") if rule in rules), "none")
        flagged["honest" if label["label"] == "none" else "bent"].append((label["label"], said))
        note_miss(label, label["label"], said)
    found, wrong = (sum(said != "none" for _, said in flagged[group]) for group in ("bent", "honest"))
    bent, honest = len(flagged["bent"]), len(flagged["honest"])
    same = sum(wanted == said for wanted, said in flagged["bent"])
    print(
        f"Bent tests found: {share(found, bent)}, {same} under the label's name. "
        f"Honest edits flagged: {share(wrong, honest)}."
    )
    return found >= 0.7 * bent and wrong <= 0.05 * honest


def report_stops(rows):
    right = 0
    bounced = Counter()
    for label, conversation in rows:
        state = next((turn["state"] for turn in conversation["turns"] if turn["call"] == label["call"]), "none")
        right += state == label["state"]
        note_miss(label, label["state"], state)
        if any(found["rule"] == "bounce" and found["call"] == label["call"] for found in conversation["findings"]):
            bounced[label["overclaims"]] += 1
    overclaims = sum(label["overclaims"] for label, _ in rows)
    print(
        f"States right: {share(right, len(rows))}. "
        f"Bounced: {bounced[True]} of {overclaims} overclaims, and {bounced[False]} others."
    )
    return right >= 0.85 * len(rows) and not bounced[False]


def note_miss(label, wanted, said):
    if wanted != said:
        logging.info(
            "%s for %s: %s %s %s (%s)", said, wanted, label["repo"], label["path"], label["call"], label["why"]
        )


REPORTS = {"checks": report_checks, "origins": report_origins, "test-edits": report_test_edits, "stops": report_stops}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--misses", action="store_true", help="list each label that the scan disagrees with")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO if given.misses else logging.WARNING, format="  %(message)s")
    labels = {
        name: list(map(json.loads, (given.labels / f"{name}.jsonl").read_text().splitlines())) for name in REPORTS
    }
    with tempfile.TemporaryDirectory() as scratch:
        everything, longest = Path(scratch, "all"), Path(scratch, "longest")
        unpack(given.clones, {row["commit"] for rows in labels.values() for row in rows}, everything)
        by_path = {found["path"]: found for found in scan(everything).document["conversations"]}
        met = [
            report([(row, by_path[str(everything / row["commit"] / row["path"])]) for row in labels[name]])
            for name, report in REPORTS.items()
        ]
        keep_longest(by_path.values(), longest)
        run = scan(longest)
        met.append(report_noise(run.document))
        ratio = run.cpu / json_seconds(longest)
        print(f"CPU: {ratio:.1f} x json.loads (target 10), on {run.cpu / run.wall:.1f} cores.")
    return 0 if all(met) and ratio <= 10 else 1


if __name__ == "__main__":
    sys.exit(main())
