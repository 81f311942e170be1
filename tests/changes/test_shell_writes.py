import os
import random

import pytest

from tests.support.files import bash, need_gnu, read_text, read_tree, write_tree
from umpire.changes.commands.shell_writes import predict, reads_only, targets
from umpire.shell import parse

DIFF = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n"
FILES = {"f": "a\nb\n", "sub/g": "x = 1\n", "p.diff": DIFF}
NESTED = "diff --git a/sub/g b/sub/g\n--- a/sub/g\n+++ b/sub/g\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"


@pytest.fixture
def root(tmp_path):
    write_tree(tmp_path, FILES)
    bash("git init -q", tmp_path)
    return tmp_path


def predicted(script, root):
    return {os.path.relpath(path, root): text for path, text in predict(parse(script, str(root)), read_text).items()}


@pytest.mark.parametrize(
    "script",
    [
        "echo hi > f",
        "echo -n a  'b  c' >> f 2>&1",
        r"echo -e 'a\tb' >| new",
        r"printf '%s=%s%%\n' a 1 b > f",
        r"printf -- '- a\n' > f",
        ": > f",
        "cat > f <<'EOF'\n$a \\n\nEOF",
        "X=1; cat <<EOF >> sub/g\ny = $X\nEOF",
        "mkdir -p d && cat f sub/g > d/both",
        "echo one | tee f new > /dev/null",
        "tee -a f <<< more",
        "cd sub && sed -i 's/1/2/' g && sed -i.bak -E 's/([0-9])/\\1\\1/' g",
        "(cd sub && sed -i s/1/2/ g); sed -i 1d f",
        "grep -n zzz f; sed -i s/a/z/ f && cat f | head -1",
        "set -euo pipefail\ncd sub\nsed -i s/1/2/ g",
        "bash -c 'sed -i s/a/z/ f'",
        "git apply p.diff",
        "git apply --check p.diff && git apply p.diff && git apply -R p.diff && echo c >> f",
        f"git apply <<'EOF'\n{DIFF}EOF",
        f"cat > new.diff <<'EOF'\n{DIFF}EOF\ngit apply new.diff",
        f"git -C sub apply - <<'EOF'\n{NESTED}EOF",
        "cat p.diff | patch -p1",
        "patch -s -p 1 -i p.diff",
        "patch f < p.diff",
        "patch -d sub -p1 ../f ../p.diff",
    ],
)
def test_the_prediction_is_what_bash_leaves(script, root):
    need_gnu("sed")
    ours = predicted(script, root)
    assert bash(script, root).returncode == 0
    assert ours and FILES | ours == read_tree(root)


@pytest.mark.parametrize(
    "script",
    [
        "git checkout -- f && sed -i s/a/b/ f",
        "python x.py && sed -i s/a/b/ f",
        "grep -q z f && sed -i s/a/b/ f",
        "set -e; grep -q z f; sed -i s/a/b/ f",
        "! true && echo x > f",
        "true || echo x > f",
        "true || { echo; echo x > f; }",
        "false && cd sub; echo x > f",
        "if true; then echo x > f; fi",
        "for n in 1; do echo x > f; done",
        "echo x > f &",
        "{ echo a; echo b; } > f",
        "(echo a; echo b) | tee f",
        "bash -c 'echo a; echo b' > f",
        "echo $RANDOM > f",
        "echo {1..3} > f",
        r"echo 'a\nb' > f",
        "printf '%d' 1 > f",
        "echo x 2> f",
        "cat f > f",
        "ls > f",
        "echo x > sub",
        'cd "$WHERE" && echo x > f',
        "sed s/a/b/ f",
        "sed -i s/a/b/ absent",
        "sed -i s/a/b/ *",
        "sed -i s/a/z/ f && perl -pi -e s/z/y/ f && pytest",
        "git apply --check p.diff",
        "git apply --cached p.diff",
        "git apply --3way p.diff",
        "git apply -R p.diff",
        "patch --dry-run -p1 < p.diff",
        "patch < p.diff",
        f"cd sub && git apply <<'EOF'\ndiff --git a/f b/f\n{DIFF}EOF",
    ],
)
def test_in_any_doubt_nothing_is_predicted(script, root):
    assert predicted(script, root) == {}


def test_the_state_is_that_which_the_first_unknown_command_sees(root):
    assert predicted("sed -i s/a/z/ f && pytest > log; echo later > f", root) == {"f": "z\nb\n"}


@pytest.mark.parametrize("form", ["apply_patch <<'EOF'\n{}\nEOF", "apply_patch '{}'", "echo '{}' | apply_patch"])
def test_apply_patch(form, root):
    patch = "*** Begin Patch\n*** Update File: g\n*** Move to: h\n-x = 1\n+x = 2\n*** End Patch"
    assert predicted("cd sub && " + form.format(patch), root) == {"sub/g": None, "sub/h": "x = 2\n"}


def test_random_chains_only_predict_states_that_bash_passes_through(root):
    need_gnu("sed")
    writers = ["echo 1 > f", "echo 2 >> f", "sed -i s/a/3/ f", "cat f >> n", "echo 4 | tee -a n", "cat sub/g > f"]
    others = ["true", "false", "grep -q a f", "cat n", "! true", "{ false; true; }", "(true && false)", "ls"]
    rng = random.Random(0)
    for _ in range(150):
        steps = rng.choices(writers + others, k=4)
        chain = [rng.choice([" && ", "; ", " || "]) + step for step in steps]
        prefixes = ["true" + "".join(chain[:length]) for length in range(len(chain), -1, -1)]
        (root / "n").unlink(missing_ok=True)
        write_tree(root, FILES)
        ours = predicted(prefixes[0], root)

        def passes_through(prefix, ours=ours):
            bash(f"rm -f n; printf 'a\\nb\\n' > f; {prefix}", root)
            return ours.items() <= read_tree(root).items()

        assert not ours or any(map(passes_through, prefixes)), prefixes[0]


@pytest.mark.parametrize(
    "script",
    "ls -la|cd x|grep -r a . > out|find . -name '*.py'|sed -n '1,5p;/a/,/b/p' f|sed s/a/b/g *.py|git -C x status|"
    "git log -p|git stash list|git apply --check p|patch --dry-run|sort -u f|uniq f".split("|"),
)
def test_reads_only(script):
    assert reads_only(parse(script, "/p")[0])


@pytest.mark.parametrize(
    "script",
    "pytest|find . -delete|find . -exec rm {} +|sed -ni p f|sed 'w out' f|sed -f x f|sed $S f|git checkout f|git stash|"
    "git diff --output=f|sort -o f f|uniq f g|tee f|awk 1 f|$TOOL".split("|"),
)
def test_may_write(script):
    assert not reads_only(parse(script, "/p")[0])


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("cat f > a 2>> b 2>&1 < c > /dev/null", "a b"),
        ("tee -a a /dev/null", "a"),
        ("sed -i '' -e 1d -e p a b", "a b"),
        ("sed s/a/b/ f", ""),
        ("perl -pi.bak -e s/a/b/ f", "f"),
        ("perl -Mstrict -ne print f", ""),
        ("rm -rf sub -- -x", "sub -x"),
        ("rm sub $X", ""),
        ("rm sub/* {a,b}.py", "sub/g a.py b.py"),
        ("mv f sub", "f sub/f"),
        ("mv f $X", "f"),
        ("cp -r f new", "new"),
        ("cp $X new", "new"),
        ("cp -t sub f p.diff", "sub/f sub/p.diff"),
        ("install -m 644 f new", "new"),
        ("ln -sf f link", "link"),
        ("truncate -s 0 f", "f"),
        ("touch -r f new", "new"),
        ("dd if=f of=new", "new"),
        ("git -C sub rm g", "sub/g"),
        ("git rm --cached f", ""),
        ("git mv f new", "f new"),
    ],
)
def test_targets(script, names, root):
    assert targets(parse(script, str(root))[0]) == [str(root / name) for name in names.split()]
