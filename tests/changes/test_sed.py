import random
import subprocess

import pytest

from tests.support.files import need_gnu
from umpire.changes.commands.sed import Sed

PATTERN = (
    r"a a b b c . .* * * ^ $ [ab] [^a] [a-c] []a] [a-] [[:space:]] [[:punct:]] \. \* \[ \/ \w \s \b \< \> + ? \+ \? "
)
PATTERN += r"( ) \( \) { } \{1,2\} {2} | \| \1 \\ - \t \n , ] \] \$"
REPLACEMENT = r"X X & \& \1 \n \t \/ \\ . \U"
TEXT = "abc\naab bba\n\na.b*c [a]\n(a+b)? {2} a|b\n\tc/a\\b-$^,\ncab"
SEEDS = range(4)


def real(words, text):
    done = subprocess.run(["sed", *words], input=text, capture_output=True, text=True)
    return None if done.returncode else done.stdout


def script(rng):
    def some(vocabulary, most):
        return "".join(rng.choices(vocabulary.split(), k=rng.randint(1, most)))

    address = rng.choice(["", "", "", "2", "$", "2,4", "3,$", f"/{some(PATTERN, 2)}/"])
    pattern = rng.choice(["{}{}", "{}{}", r"\({}\){}", "{}({})"]).format(some(PATTERN, 2), some(PATTERN, 2))
    return address + rng.choice([f"s/{pattern}/{some(REPLACEMENT, 2)}/{rng.choice(['', 'g', 'g', '2'])}"] * 9 + ["d"])


@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_is_predicted_is_what_gnu_sed_does(seed):
    need_gnu("sed")
    rng, predicted = random.Random(seed), 0
    for _ in range(600):
        words = [*rng.choice([[], ["-E"]]), ";".join(script(rng) for _ in range(rng.choice([1, 1, 2])))]
        text = TEXT + rng.choice(["", "\n"])
        try:
            ours = Sed(words).run(text)
        except ValueError:
            continue
        predicted += 1
        assert ours == real(words, text), words
    assert predicted > 100


@pytest.mark.parametrize(
    ("words", "files", "suffix"),
    [
        (["-i", "s/a/b/", "f", "./g"], ["f", "./g"], ""),
        (["-i", "", "s/a/b/", "f"], ["f"], ""),
        (["-Ei", "", "-e", "s/a/b/", "f"], ["f"], ""),
        (["-i", ".bak", "s/a/b/", "f"], ["f"], ".bak"),
        (["-i.bak", "-e", "s/a/c/", "-e", "s|c|b|", "f"], ["f"], ".bak"),
        (["s/a/b/", "-i", ".env"], [".env"], ""),
        (["--in-place", "--expression=s/a/b/", "f"], ["f"], ""),
    ],
)
def test_gnu_and_bsd_arguments(words, files, suffix):
    sed = Sed(words)
    assert (sed.in_place, sed.files, sed.backup_suffix, sed.run("a\n")) == (True, files, suffix, "b\n")


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["-E", "s/a|ab/x/"], "ab"),
        (["-E", "s/a?(ab)?/x/"], "ab"),
        (["s/./x/"], "é"),
        (["-n", "s/a/b/p"], "a"),
        (["-i", "", r"s/a/\n/"], "a"),
        (["s/a/b/w out"], "a"),
        (["s/.*.*.*.*.*ba/x/"], "a" * 300 + "b"),
    ],
)
def test_what_cannot_be_translated_exactly_is_refused(words, text):
    with pytest.raises(ValueError):
        Sed(words).run(text)
