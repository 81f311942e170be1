import csv
import io
import itertools
import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.command_line import umpire
from tests.support.programs import shared
from tests.support.releases import matrix, release, runs
from umpire.evidence.body import load
from umpire.evidence.priors import lessons
from umpire.evidence.store import Store
from umpire.evidence.summary import wilson

COUNTS = "trials", "evaluated", "unavailable", "passed", "models", "configurations"
KEY = "sk-ant-api03-" + "a1" * 20


def summary(*options):
    return json.loads(umpire("evidence", "summary", "--json", *options).stdout)


def exported():
    return list(csv.DictReader(io.StringIO(umpire("evidence", "export").stdout)))


def test_the_published_releases_give_their_counts_however_often_they_are_imported():
    files = sorted(shared("evidence/releases").glob("*.json"))
    for order in (files[::-1], files):
        umpire("evidence", "import", *order)
        assert [summary()[name] for name in COUNTS] == [1215, 1205, 10, 1092, 21, 35]


def test_unavailable_trials_enter_no_rate_time_or_cost_and_an_unknown_cost_is_not_zero(tmp_path):
    trials = [*runs("pfu"), *runs("p", scenario="redis", usage=None), *runs("p", "acme/two", usage={"cost_usd": None})]
    umpire("evidence", "import", release(tmp_path, "1", trials))
    one, two = sorted(summary()["results"], key=lambda row: row["model"])
    assert (one["pass_rate"], one["median_duration_s"], one["cost_per_repair_usd"], one["priced"]) == (2 / 3, 10, 1, 2)
    assert (two["provider"], two["cost_per_repair_usd"]) == (None, None)
    assert "~$1.00" in umpire("evidence", "summary").stdout


def test_the_interval_is_wilsons():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998), table 2
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_overlapping_releases_give_the_same_in_any_order(tmp_path, monkeypatch):
    files = (
        release(tmp_path, "1.2", runs("pf"), provider="OpenRouter"),
        release(tmp_path, "1.9", runs("pf") + runs("p", day=1)),
        release(tmp_path, "1.10", runs("pu")),
    )
    for number, order in enumerate(itertools.permutations(files)):
        monkeypatch.setenv("UMPIRE_HOME", str(tmp_path / f"state{number}"))
        for file in order:
            umpire("evidence", "import", file)
        found = [(row["provider"], row["status"], row["corrected"]) for row in exported()]
        assert found == [("OpenRouter", "passed", "0"), ("OpenRouter", "unavailable", "1"), ("", "passed", "0")]


def test_versions_are_not_pooled_silently(tmp_path):
    umpire(
        "evidence", "import", release(tmp_path, "1", runs("ff")), release(tmp_path, "2", runs("p", day=1), verifier=2)
    )
    [pooled], [latest] = summary()["results"], summary("--latest")["results"]
    assert (pooled["pooled_versions"], [each["passed"] for each in pooled["by_version"]]) == (["nginx"], [0, 1])
    assert (latest["pooled_versions"], latest["pass_rate"]) == ([], 1)
    text = umpire("evidence", "summary").stdout
    assert text.startswith("3 trials, 3 evaluated, 0 unavailable, 1 passed, 1 model, 1 configuration\n")
    assert "* pools versions" in text


def test_ids_are_merged_only_by_an_alias(tmp_path):
    labels = {"a/glm": "GLM", "b/glm": "GLM"}
    umpire("evidence", "import", release(tmp_path, "1", runs("p", "a/glm") + runs("f", "b/glm"), model_labels=labels))
    assert summary()["models"] == 2
    umpire("evidence", "alias", "b/glm", "a/glm")
    assert (summary()["models"], {row["served_as"] for row in exported()}) == (1, set(labels))
    assert "circle" in umpire("evidence", "alias", "a/glm", "b/glm", code=2).stderr
    assert "No trial has" in umpire("evidence", "alias", "c/glm", "a/glm", code=2).stderr
    umpire("evidence", "alias", "b/glm", "b/glm")
    assert summary()["models"] == 2


def test_a_correction_is_an_entry_and_an_edit_is_refused(tmp_path):
    umpire("evidence", "import", release(tmp_path, "1", runs("pf")))
    assert "evidence correct" in umpire("evidence", "import", release(tmp_path, "1", runs("pp")), code=2).stderr
    umpire("evidence", "correct", "nginx-acme/one-2", "--status", "unavailable", "--reason", "The disk was full.")
    umpire("evidence", "import", release(tmp_path, "1", runs("pf")))
    assert summary()["unavailable"] == 1
    assert "failed (backlog_lost) -> unavailable, by you: The disk was full." in umpire("evidence", "log").stdout
    with Store() as store:
        assert sorted(trial.status for _, _, trial in store.trials()) == ["failed", "passed"]


def test_an_edit_to_an_old_release_in_the_store_stops_the_build(tmp_path):
    umpire("evidence", "import", release(tmp_path, "1", runs("f")), release(tmp_path, "2", runs("p", day=1)))
    with closing(sqlite3.connect(Store().path)) as database, database:
        database.execute("UPDATE trials SET record = replace(record, 'failed', 'passed')")
    assert "of Replaybook 1 has been edited" in umpire("site", "build", cwd=tmp_path, code=2).stderr
    assert not (tmp_path / "umpire-site").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{", "not valid UTF-8 JSON"),
        ("[]", "neither a Replaybook release"),
        ('{"schema_version": 2, "runs": []}', "Upgrade"),
        (json.dumps({"schema_version": 1, "version": "2", "runs": runs("p", reward=0.5)}), "runs[0].reward"),
        (json.dumps({"schema_version": 1, "version": "2", "runs": runs("p", usage={"cost_usd": -1})}), "cost_usd"),
        (json.dumps({"schema_version": 1, "version": "2", "runs": runs("p", KEY)}), "holds a secret"),
    ],
)
def test_one_bad_file_imports_nothing(tmp_path, text, said):
    (tmp_path / "bad.json").write_text(text)
    error = umpire("evidence", "import", release(tmp_path, "1", runs("p")), tmp_path / "bad.json", code=2).stderr
    assert said in error and "bad.json" in error and KEY not in error
    assert summary()["trials"] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_release_as_windows_saves_it_and_totals_that_disagree(tmp_path, encoding):
    text = release(tmp_path, "1", runs("pf"), totals={"passed": 2}).read_text()
    (path := tmp_path / "é r.json").write_text(text, encoding)
    assert "passed as 2, and its runs as 1" in umpire("evidence", "import", path).stderr
    assert summary()["trials"] == 2


def test_secrets_and_formulas_reach_no_export(tmp_path):
    umpire("evidence", "import", release(tmp_path, "1", runs("f", "=cmd()", failure=f'-1, "a"\n{KEY}')))
    assert [(row["model"], row["message"]) for row in exported()] == [("'=cmd()", '\'-1, "a"\n[redacted]')]
    assert "'=cmd()" in umpire("evidence", "summary", "--csv").stdout


def test_priors_are_bounded_match_the_harness_and_give_way_to_real_runs(tmp_path):
    matrix(tmp_path / "a", "p" * 60 + "u" * 5, model="good", arm="codex:good")
    matrix(tmp_path / "b", "pfff", model="poor", arm="codex:poor")
    umpire("evidence", "import", tmp_path, release(tmp_path, "1", runs("ppp", "poor")))

    def beliefs():
        return {
            each["arm"]: each["belief"]["mean"]
            for each in json.loads(umpire("route", "status", "--json").stdout)["arms"]
        }

    learned = json.loads(umpire("route", "learn", "--json").stdout)["priors"]
    assert {each["arm"]: (each["grade"], each["weight"]) for each in learned} == {
        "codex:good": (1, 10),
        "codex:poor": (0.5125, 2),
    }
    first = beliefs()
    umpire("route", "learn")
    assert beliefs() == first and first["codex:good"] > first["codex:poor"] + 0.2
    for _ in range(15):
        umpire("route", "record", "codex:good", "--grade", "0.35")
        umpire("route", "record", "codex:poor", "--grade", "1")
    assert beliefs()["codex:poor"] > beliefs()["codex:good"] + 0.2


def test_one_moment_in_two_time_zones_is_one_trial(tmp_path):
    for moment in ("2026-08-01T12:00:00Z", "2026-08-01T17:30:00+05:30"):
        umpire("evidence", "import", release(tmp_path, "1", runs("p", started_at=moment), description=None))
    assert [row["started_at"] for row in exported()] == ["2026-08-01T12:00:00+00:00"]


def test_a_trial_that_no_model_answered_joins_the_id_served_in_its_matrix(tmp_path):
    def add(matrix_id, letters, model, is_served):
        fields = {"scenario": f"{matrix_id}.s", "model": model, "is_served": is_served, "arm": "codex:m"}
        umpire("evidence", "import", matrix(tmp_path / matrix_id, letters, **fields))

    add("one", "uf", "m", False)
    add("one", "p", "m-0801", True)
    add("two", "u", "m", False)

    assert [(row["model"], row["trials"], row["pass_rate"]) for row in summary()["results"]] == [
        ("m-0801", 3, 0.5),
        ("m", 1, None),
    ]
    assert (summary()["models"], sorted(row["served_as"] for row in exported())) == (1, ["", "", "", "m-0801"])


def test_an_edited_release_keeps_the_others_of_its_import_out(tmp_path):
    umpire("evidence", "import", release(tmp_path, "2", runs("f")))
    files = release(tmp_path, "1", runs("p", day=1)), release(tmp_path, "2", runs("p"))
    umpire("evidence", "import", *files, code=2)
    assert summary()["trials"] == 1


def test_an_outage_at_a_new_version_takes_no_prior_away(tmp_path):
    later = runs("u", day=1, scenario_version=2)
    umpire("evidence", "import", release(tmp_path, "1", runs("pf") + later))
    with Store() as store:
        assert lessons(load(store), ["claux:acme/one"], and_those_tried=False) == [("claux:acme/one", 1, 2)]


def test_a_plan_stands_for_its_matrix_and_an_export_needs_a_file(tmp_path):
    (plan := matrix(tmp_path / "ours", "pf") / "matrix.json").write_text("{}")
    assert umpire("evidence", "import", plan).stdout == "Umpire ours: 2 trials, 2 new\n"
    assert "is a folder" in umpire("evidence", "export", tmp_path, code=2).stderr


def test_a_message_cut_inside_an_emoji_is_imported(tmp_path):
    umpire("evidence", "import", release(tmp_path, "1", runs("f", failure="cut \ud83d")))
    assert [row["message"] for row in exported()] == ["cut ?"]
