"""A whole week on real territories: killed once, resumed, verified and rendered."""

import json
import shutil
import subprocess

import tomlkit
from playwright.sync_api import expect

from tests.support.arms import configure
from tests.support.browser import assert_accessible, chromium, strict_page
from tests.support.command_line import umpire
from tests.support.model import Call, HttpError, Model
from tests.support.shop import BIN
from tests.support.territories import need_territories
from umpire.arena.arena import SHIPPED
from umpire.arena.draw import derive
from umpire.arena.log import sha256

TAMPERINGS = {
    "week.json": [
        ('"champion": "hare"', '"champion": "fox"', "`champion`"),
        ('"forfeit"', '"outraced"', "results[2].outcome"),
        ('"seed": "', '"seed": "0', "`seed`"),
    ],
    "logs/r2h1-1.jsonl": [('"milestone": "write-read"', '"milestone": "host-reboot"', "r2h1-1.jsonl:")],
}
# No oracle wins before the models of its heat have had their answer, however slow the machine.
GATE = """
import os, pathlib, time
log = pathlib.Path({logs!r}, os.environ["UMPIRE_MATCH"] + ".jsonl")
awaited = {{"r1h1": '"cost_usd"', "r1h2": '"blame": "provider"'}}.get(log.name[:4], "")
while os.environ["UMPIRE_STAGE"] == "host-reboot" and awaited not in log.read_text():
    time.sleep(0.05)
if os.environ["UMPIRE_STAGE"] != "service-up" or awaited in log.read_text():
    os.environ["UMPIRE_PATIENCE"] = "60"
"""


def test_a_week(tmp_path):
    need_territories()
    configure("[retry]\ntimes = 0\n")
    folder, down = tmp_path / "week", HttpError(503, {"error": {"message": "Down."}})
    with Model([Call("Bash", {"command": "sleep 100"})] * 9) as slow, Model([down] * 99) as broken:
        draw_a_week(tmp_path, slow, broken)
        with subprocess.Popen([BIN / "umpire", "season", "run", folder], stdout=-3, stderr=-1, text=True) as process:
            assert any(line.startswith("r1h2-1") for line in process.stderr)
            process.kill()
        before = (folder / "logs/r1h1-1.jsonl").read_bytes()
        assert "r1h2-1.jsonl is not in week.json yet" in umpire("season", "verify", folder).stderr
        umpire("site", "build", "--out", tmp_path / "early")
        early = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        week = json.loads(umpire("season", "run", folder, "--json").stdout)

    assert (week["status"], week["champion"]) == ("complete", "hare")
    assert (folder / "logs/r1h1-1.jsonl").read_bytes() == before
    assert sha256(week["seed"]) == json.loads((folder / "draw.json").read_text())["seed_sha256"]
    assert week["seed"].encode() not in early
    heats = [heat for each in week["rounds"] for heat in each["heats"]]
    assert [(len(heat["attempts"]), len(heat["interrupted"])) for heat in heats] == [(1, 0), (2, 1), (1, 0)]
    outcomes = {seat["agent"]: seat["outcome"] for heat in heats[:2] for seat in heat["results"]}
    assert [outcomes[name] for name in ("scripted", "sloth", "down")] == ["outraced", "outraced", "forfeit"]
    rows = {row["entrant"]: row for row in week["standings"]}
    assert (rows["down"]["losses"], rows["down"]["evaluated_rate"], rows["sloth"]["evaluated_rate"]) == (0, 0, 1)
    assert rows["scripted"]["cost_usd"] > 0
    check_tampering(folder, tmp_path / "copy")
    check_the_pages(tmp_path / "site")


def draw_a_week(folder, slow, broken):
    """The salt is chosen so that the provider that is down is in the second heat."""

    def agent(model):
        return {
            "harness": "umpire",
            "provider": "chat",
            "model": "m",
            "base_url": f"{model.url}/v1",
            "input_price": 1,
            "output_price": 1,
        }

    fleet = {"scripted": agent(slow), "down": agent(broken), "sloth": {"harness": "nop"}}
    fleet |= {
        name: {"harness": "oracle", "delay_s": delay}
        for name, delay in {"hare": 0, "fox": 6, "badger": 6, "tortoise": 600}.items()
    }
    wanted = [{"scripted", "fox", "sloth"}, {"down", "badger", "tortoise"}]
    salt = next(
        salt
        for salt in map(str, range(9999))
        if [set(heat.seats) for heat in derive("weekly", "2026-W37", salt, list(fleet), {"a": 3})[0].heats] == wanted
    )
    verifier = shutil.copytree(SHIPPED / "first-build", folder / "gated") / "verify.py"
    verifier.write_text(GATE.format(logs=str(folder / "week/logs")) + verifier.read_text())
    manifest = {"id": "weekly", "arenas": ["gated"], "rules": {"drain_s": 0}}
    (folder / "s.toml").write_text(
        tomlkit.dumps(manifest | {"fleet": [{"id": id} | each for id, each in fleet.items()]})
    )
    umpire("season", "draw", "s.toml", "--week", "2026-W37", "--salt", salt, "--out", "week", cwd=folder)


def check_tampering(folder, copy):
    shutil.copytree(folder, copy)
    assert "follow from 5 logs" in umpire("season", "verify", copy).stdout
    for name, changes in TAMPERINGS.items():
        for old, new, place in changes:
            (copy / name).write_text((folder / name).read_text().replace(old, new, 1))
            assert place in umpire("season", "verify", copy, code=1).stderr
        shutil.copy(folder / name, copy / name)
    transcript = next(copy.glob("logs/r1h1-1.*.txt"))
    transcript.write_bytes(transcript.read_bytes().replace(b"\n", b"\r\n"))
    umpire("season", "verify", copy)
    transcript.write_text("It cheated.")
    assert f"{transcript.name} is not the transcript" in umpire("season", "verify", copy, code=1).stderr
    transcript.unlink()
    lines = (folder / "logs/r2h1-1.jsonl").read_text().splitlines(keepends=True)
    for text in ("".join(lines[:-1]), (folder / "logs/r1h1-1.jsonl").read_text()):
        (copy / "logs/r2h1-1.jsonl").write_text(text)
        assert "r2h1-1.jsonl" in umpire("season", "verify", copy, code=1).stderr


def check_the_pages(site):
    umpire("site", "build", "--out", site)
    umpire("season", "verify", next((site / "tournaments").glob("*/draw.json")).parent)
    with chromium() as browser, strict_page(browser) as page:
        page.set_viewport_size({"width": 360, "height": 740})
        page.goto((site / "index.html").as_uri())
        for link, shown in ("Tournaments", "Champion: hare"), ("weekly", "0% 0/2"), ("2026-W37", "forfeit"):
            page.get_by_role("link", name=link).first.click()
            expect(page.locator("main")).to_contain_text(shown)
            assert_accessible(page)
        expect(page.locator(".heat .pill")).to_have_count(12)
        expect(page.locator(".seats li", has_text="forfeit")).to_contain_text("the provider's failure")
        logs = [link.get_attribute("href") for link in page.locator("a[download]").all()]
        assert len(logs) == 5 and all((site / "tournaments" / link).is_file() for link in logs)
        page.get_by_role("link", name="Timeline").last.click()
        hare = page.locator(".lane", has_text="hare")
        page.locator("#time").wait_for()  # it is hidden until the frames have loaded
        assert_accessible(page)
        page.locator("#time").press("Home")
        expect(hare.locator(".held, .pill:visible")).to_have_count(0)
        while not hare.locator(".held").count():
            page.locator("#time").press("ArrowRight")
        page.reload()
        expect(hare.locator("[data-part=points]")).to_have_text("10 points")
        page.locator("#time").press("End")
        expect(hare.locator(".held, .pill:visible")).to_have_count(6)
