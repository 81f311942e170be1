import pytest

from umpire.system.confine import Outside, confine


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "project").mkdir()
    (root / ".git").mkdir()
    for name, target in {"up": "..", "dangling": "../none", "history": ".git", "here": "."}.items():
        (root / name).symlink_to(target)
    return root


@pytest.mark.parametrize(
    "path",
    ["../x", "../project2/x", "/x", "up/x", "dangling", "a/../../x", ".git/x", "a/.GIT/x", "history/x", "", "a\0"],
)
def test_no_write_leaves_the_folder_or_enters_git(root, path):
    with pytest.raises(Outside):
        confine(root, path, writing=True)


def test_a_path_inside_gives_its_real_place(root):
    for path in ("a/é b", "here/a/é b", "up/project/a/é b", f"{root}/a/é b"):
        assert confine(root, path, writing=True) == root / "a/é b"
    assert confine(root, ".git/HEAD") == root / ".git/HEAD"
