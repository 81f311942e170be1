from umpire.shell import Unknown, parse
from umpire.shell.options import Options, git_subcommand


def test_options_are_read_as_getopt_reads_them():
    options = Options("-am one x -mtwo --file=a --file b -i.bak -i y - -- -z".split(), "-m --file", "-i")
    assert options.values("-m --file -i") == ["one", "two", "a", "b", ".bak", ""]
    assert options.operands == ["x", "y", "-", "-z"]
    assert options.has("-a -q") and not options.only("-m --file -i")


def test_an_attached_value_stays_unknown():
    values = Options([Unknown("-m$A"), Unknown("--message=$B")], "-m").values("-m --message")
    assert [type(value) for value in values] == [Unknown, Unknown]


def test_git_subcommand():
    inner = git_subcommand(parse("git -C a --no-pager -c k=v -C b commit -c HEAD", "/p")[0])
    assert (inner.argv, inner.cwd) == (["commit", "-c", "HEAD"], "/p/a/b")
