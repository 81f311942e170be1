import pytest

from tests.flow.steps import query, shell
from tests.support.command_line import umpire
from umpire.flow.plan import Plan
from umpire.system.errors import UmpireError

GOOD = """\
name = "é"
[[steps]]
name = "one-a"
type = "shell"
run = '''
name = {{ args.path }}
'''
[[steps]]
name = "two"
type = "shell"
run = "true"
"""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            'run = "true"',
            'run = "true"\ndepends_on = ["one"]',
            ":12: steps[two].depends_on: `one` is an unknown step. Did",
        ),
        ('run = "true"', 'run = "{{ steps.two.output }}"', ":8: steps[two].depends_on: there is a cycle: two -> two"),
        ('"true"', '"{{ steps.one-a.output }}"', ':11: steps[two].run: `one` is an unknown step. Write steps["one-a"]'),
        ('"true"', "\"{{ steps['one-a'].outptu }}\"", "Did you mean `output`?"),
        ('"true"', '"{{ args.a"', ":11: steps[two].run: the template is wrong: unexpected end"),
        ('"true"', '"{{ item }}"', "`item` is unknown here"),
        ('"true"', '"{{ 1 | strftim }}"', "the filter `strftim` is not supported. Did you mean `strftime`?"),
        ('"true"', '"true"\nif = "1 +"', ":12: steps[two].if: the template is wrong"),
        (
            '"true"',
            '"true"\ndepend_on = []',
            ":12: steps[two].depend_on: there is no such key. Did you mean `depends_on`?",
        ),
        ('"true"', '"true"\ntimeout = "soon"', ":12: steps[two].timeout: it should be a whole number of milliseconds"),
        ('"true"', '"true"\nretries = "2"', "steps[two].retries: it should be a whole number"),
        ('"true"', '"true"\nverify = "x"', "steps[two].verify: it has no meaning in a step of type `shell`"),
        (
            '"true"',
            '"true"\n[steps.output_schema]\ntype = "objekt"',
            ":12: steps[two].output_schema: it is not a valid JSON Schema: `type`",
        ),
        ('"shell"\nrun = "true"', '"store"', ":8: steps[two]: a step of type `store` needs `prompt`"),
        ('"true"', '"true"\n[teams.a]\ndetekt = []', "`teams.a.detekt` is not a setting. Did you mean `detect`?"),
        ('"true"', '"true"\n[ecosystems.a.projects.b]', "[ecosystems.a.projects.b] needs `path`"),
        ('"shell"\nrun = "true"', '"apply"', ":8: steps[two]: a step of type `apply` needs `source`"),
        ('"shell"\nrun = "true"', '"query"\nprompt = "a"\n[roles.default]\narms = ["x"]', "`x` is not an arm"),
        ('"two"', '"one-a"', ":3: steps[one-a].name: a later step has the same name"),
        ('"true"', '"true', "cannot be read as TOML"),
        ('"true"', "“true”", "holds a curly quote"),
        ('"true"', '"C:\\Users\\me"', "in single quotes"),
    ],
)
def test_a_problem_is_named_with_its_place(tmp_path, old, new, said):
    (tmp_path / "w.toml").write_text(GOOD.replace(old, new))
    assert said in umpire("flow", "validate", "w.toml", cwd=tmp_path, code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "é w.toml").write_text(GOOD, encoding, newline="\r\n")
    assert umpire("flow", "validate", "é w.toml", cwd=tmp_path).stdout == "é is valid: 2 steps.\n"


@pytest.mark.parametrize(
    ("words", "said"), [([], "Add: path=..."), (["pth=1"], "Did you mean `path`"), (["x"], "key=value")]
)
def test_arguments_are_checked_before_any_step_runs(tmp_path, words, said):
    (tmp_path / "w.toml").write_text(GOOD)
    assert said in umpire("flow", "run", "w.toml", *words, cwd=tmp_path, code=2).stderr


def test_a_bare_name_never_runs_a_projects_file(tmp_path):
    (tmp_path / "mine.toml").write_text(GOOD)
    assert "name its file: mine.toml" in umpire("flow", "run", "mine", cwd=tmp_path, code=2).stderr


def test_a_misspelt_role_does_not_send_the_prompt_to_other_arms(flow):
    said = flow(query(role="helpr"), roles={"helper": {"arms": ["command:true"]}}, code=2)["stderr"]
    assert "steps[ask].role: there is no role `helpr`. Did you mean `helper`?" in said


@pytest.mark.parametrize(
    ("waits_for", "quotes", "is_accepted"),
    [
        ("read_nginx_log", "read_nginx_log", True),
        ("read_nginx_log", "other", False),  # named once, so it may be a slip
        ("read_wbe_log", "read_wbe_log", False),
        ("fetch", "fetch", False),
    ],
)
def test_a_renamed_step_is_found_and_a_misspelt_one_is_not(bare, waits_for, quotes, is_accepted):
    ask = query(depends_on=[waits_for], prompt=f"{{{{ steps.{quotes}.output }}}}")
    bare.write(shell("read_web_log", "echo 500"), shell("other", "true"), ask)
    if is_accepted:
        plan = Plan(bare.path)
        assert plan.needs["ask"] == {"read_web_log"} and "`read_web_log` is used" in plan.warnings[0]
    else:
        with pytest.raises(UmpireError, match="is an unknown step"):
            Plan(bare.path)


@pytest.mark.parametrize(
    ("step", "seconds"),
    [
        (query(timeout=180), 180),
        (query(timeout=1000), 1),
        (query(timeout="0.2s"), 0.2),
        (shell("a", ":", timeout=180), 0.18),
    ],
)
def test_a_query_s_timeout_below_a_thousand_is_in_seconds(bare, step, seconds):
    bare.write(step)
    assert Plan(bare.path).workflow.steps[0].timeout == seconds


def test_a_key_that_llm_mux_ignores_is_a_warning(bare):
    done = bare(shell("a", "echo ran", role="helper", rollback_on_failure=False))
    assert (
        done["result"] == "ran" and done["stderr"].count("warning") == 1 and "role: it has no effect" in done["stderr"]
    )
