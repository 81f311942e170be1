import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.command_line import umpire
from tests.support.territories import SWITCH, trials_in
from umpire.bench.readiness import check_machine
from umpire.bench.scenario import Scenario, find_scenarios
from umpire.bench.variants import PLACEHOLDER, Span, draw, fill, near_misses
from umpire.sandbox import trees
from umpire.sandbox.backends import Backend
from umpire.system.errors import UmpireError

NAMED = {
    "scenario.toml": SWITCH["scenario.toml"].replace("-e on", "-e {{lamp}}.on")
    + '[variants]\nlamp = ["red", "green", "blue"]\n',
    "oracle.sh": "touch {{lamp}}.on",
}


@given(st.text(max_size=8), st.integers(1, 1000))
def test_a_draw_is_repeatable_in_range_and_meets_every_value(seed, attempt):
    choices = {"name": ["a", "b", "c"], "one": Span(min=7, max=8), "other": Span(min=7, max=8)}
    drawn = [draw(choices, seed, attempt + step) for step in range(3)]

    assert drawn[0] == draw(dict(reversed(choices.items())), seed, attempt)
    assert {variant["name"] for variant in drawn} == {"a", "b", "c"}
    assert all({variant["one"], variant["other"]} == {"7", "8"} for variant in drawn)


def test_a_recorded_seed_always_means_the_same_variant():
    assert draw({"app": ["a", "b", "c"], "port": Span(min=8000, max=8999)}, "7", 1) == {"app": "a", "port": "8566"}


def test_only_declared_names_are_filled():
    assert fill("{{a}} {{b}} {{ a }} ${a}", {"a": "{{b}}"}) == "{{b}} {{b}} {{ a }} ${a}"


def test_a_misspelt_placeholder_is_told_from_a_template_of_the_scenarios_own():
    text = "{{port}} {{prot}} {{ port }} {{PORT}} {{port2}} {{customer}}"

    assert near_misses(text, ["port", "port2"]) == dict.fromkeys(["{{prot}}", "{{ port }}", "{{PORT}}"], "port")


@pytest.mark.parametrize("scenario", find_scenarios([]), ids=lambda scenario: scenario.name)
def test_a_shipped_scenario_varies_and_leaves_no_placeholder(scenario, tmp_path):
    variants = [scenario.variant(str(seed), 1) for seed in range(20)]
    assert {variant["fault"] for variant in variants} == set(scenario.faults) and len(scenario.faults) > 1
    assert len({str(variant) for variant in variants}) > 5

    for attempt, _ in enumerate(scenario.faults):
        drawn = scenario.drawn(scenario.variant("1", attempt), tmp_path / str(attempt))
        texts = [f"{name} {path.read_text()}" for name, path in trees.entries(drawn.folder) if path.is_file()]
        assert not PLACEHOLDER.findall("".join(texts)) and not drawn.faults


def test_files_are_filled_however_they_were_saved_and_others_are_left_alone(switch, tmp_path):
    folder, picture = switch(NAMED | {"files/srv/{{lamp}}/keep": ""}), b"\xff\xd8\r\n{{other}}"
    (folder / "setup.sh").write_bytes("echo {{lamp}} é\r\n".encode("utf-16"))
    (folder / "files/picture").write_bytes(picture)

    drawn = Scenario(folder).drawn({"lamp": "red"}, tmp_path / "drawn")

    assert (drawn.setup, (drawn.folder / "files/picture").read_bytes()) == ("echo red é\n", picture)
    assert (drawn.folder / "files/srv/red/keep").exists()


def test_arms_get_the_same_variants_and_a_memorised_answer_fails(switch, tmp_path):
    arms = "--arm", "oracle", "--arm", "command:touch red.on"
    ran = umpire(
        "bench", "run", switch(NAMED), *arms, "--attempts", 2, "--seed", "0", "--out", tmp_path / "m", "--json"
    )

    results = {(trial.attempt, trial.harness == "oracle"): trial for trial in trials_in(tmp_path / "m")}
    assert {key: (trial.seed, trial.variant["lamp"], trial.status) for key, trial in results.items()} == {
        (1, True): ("0", "red", "passed"),
        (1, False): ("0", "red", "passed"),
        (2, True): ("0", "green", "passed"),
        (2, False): ("0", "green", "failed"),
    }
    assert json.loads(ran.stdout)["seed"] == "0"


def test_validation_tries_every_fault_and_names_the_one_that_fails(switch):
    faults = {"oracle.sh": None, "faults/a/oracle.sh": "touch {{lamp}}.on", "faults/b/oracle.sh": "touch off"}
    folder = switch(NAMED | faults | {"instruction.md": "Turn {{lmap}} on."})

    printed = umpire("bench", "validate", folder, "--seed", 3, code=1).stdout

    assert "With the fault b: The oracle gives" in printed and "fault a" not in printed and "--seed 3" in printed
    assert "instruction.md has {{lmap}}, which is not filled. Write {{lamp}}." in printed


@pytest.mark.parametrize(
    ("toml", "image", "words"),
    [
        ("ports = [27100]", None, "the proxy's"),
        ('ports = ["{{port}}"]\n[variants]\nport = { min = 20000, max = 29999 }', None, "the proxy's"),
        ('ports = ["{{port}}"]\n[variants]\nport = { min = 60000, max = 61000 }', "0" * 64, "under 61000"),
    ],
)
def test_a_port_that_is_umpires_own_is_refused(switch, toml, image, words):
    scenario = Scenario(switch({"scenario.toml": f'title = "x"\n{toml}', "verify.sh": ""}))

    with pytest.raises(UmpireError, match=words):
        check_machine([scenario], [], Backend(image=image))


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ('[variants]\nfault = ["a"]', "variants.fault: a name is"),
        ('[variants]\napp = ["../up"]', "variants.app: list one word or more"),
        ("[variants]\napp = []", "variants.app: list one word or more"),
        ("[variants]\napp = [1, 2]", "variants.app: list one word or more"),
        ("[variants]\napp = 5", "variants.app: list one word or more"),
        ("[variants]\nport = { min = 9, max = 1 }", "variants.port: `min` is above `max`"),
        ('ports = ["{{port}}"]', "ports[1]: [variants] has no `port`"),
        (
            'ports = ["{{port}}"]\n[variants]\nport = { min = 80, max = 9000 }',
            "ports[1]: `port` must be a range within",
        ),
        ("ports = [80]", "ports[1]: it must be a number from 1024"),
        ("ports = [1.5]", "ports[1]: it must be a number from 1024"),
        ('[machine]\nvolumes = { "/data" = 16 }', "machine.volumes: only a virtual machine"),
        ("[machine]\nvirtual = true\nvolumes = { data = 16 }", "machine.volumes.data: it must be a full path"),
    ],
)
def test_a_faulty_table_is_refused_with_the_fix(switch, toml, words):
    folder = switch({"scenario.toml": f'title = "x"\n{toml}', "verify.sh": ""})

    (problem,) = umpire("bench", "list", folder, code=2).stderr.splitlines()
    assert words in problem
