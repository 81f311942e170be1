import platformdirs
import pytest

from umpire.system import home


def get(shop, key):
    return shop.umpire("config", "get", key).stdout.strip()


def test_set_keeps_the_rest_of_the_file(shop):
    path = shop.root / "umpire.toml"
    path.write_bytes(b"\xef\xbb\xbf# Ours.\r\n[guard]\r\nstrict = true # Yes.\r\n")
    shop.umpire("config", "set", "min_failures", "3")
    assert path.read_bytes() == b"\xef\xbb\xbf# Ours.\r\n[guard]\r\nstrict = true # Yes.\r\nmin_failures = 3\r\n"
    assert (get(shop, "guard.min_failures"), get(shop, "strict")) == ("3", "true")


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("mode", "wran", '`guard.mode` must be "warn" or "block", not "wran"'),
        ("min_failures", "0", "`guard.min_failures` must be"),
        ("min_failures", "true", "`guard.min_failures` must be"),
        ("similarity", "nan", "`guard.similarity` must be"),
        ("policy.messages", "(", "`policy.messages` must be"),
        ("similarty", "0.5", "Did you mean `guard.similarity`?"),
    ],
)
def test_a_bad_setting_is_refused_by_name(shop, key, value, named):
    assert named in shop.umpire("config", "set", key, value, code=2).stderr
    assert not (shop.root / "umpire.toml").exists()


@pytest.mark.parametrize("text", ["[guard]\nstirct = true", "min_failures = 'x'", "mode = ", "[guard.mode]\na = 1"])
def test_a_bad_file_is_named_and_the_hook_goes_on(shop, text):
    (shop.root / "umpire.toml").write_text(text)
    assert "umpire.toml" in shop.umpire("config", "get", code=2).stderr
    assert "umpire.toml" in shop.umpire("doctor", code=1).stdout
    assert "umpire.toml" in shop.sh(shop.hook_command, shop.payload("SessionStart")).stdout
    assert shop.fail().edit("a * b")[0]


def test_an_untrusted_project_may_only_tighten(shop):
    shop.umpire("config", "set", "--user", "min_failures", "3")
    path = shop.root / "umpire.toml"
    path.write_text("[guard]\nmode = 'warn'\nmin_failures = 2\nchecks = ['./ci']\n[policy]\nmessages = ['WIP']\n")
    shop.umpire("config", "set", "similarity", "0.95")  # which trusts that value alone
    found = shop.json("config", "get")
    assert found["untrusted"] == ["guard.mode", "guard.checks"]
    names = "guard.mode guard.min_failures guard.checks guard.similarity policy.messages".split()
    assert [found["settings"][name] for name in names] == ["block", 2, [], 0.95, ["WIP"]]

    assert "./ci" in shop.umpire("trust").stdout
    assert (get(shop, "mode"), get(shop, "checks")) == ("warn", '["./ci"]')
    path.write_text(path.read_text().replace("./ci", "./other"))
    assert (get(shop, "mode"), get(shop, "checks")) == ("warn", "[]")
    shop.umpire("trust", "--revoke")
    assert get(shop, "mode") == "block"


def test_the_user_s_folders_are_the_platform_s(monkeypatch, tmp_path):
    assert home.state_folder() == platformdirs.user_state_dir("umpire")
    assert home.config_file() == str(platformdirs.user_config_path("umpire") / "config.toml")
    monkeypatch.setenv("UMPIRE_HOME", str(tmp_path))
    assert (home.state_folder(), home.launcher_file()) == (str(tmp_path), str(tmp_path / "hook"))
