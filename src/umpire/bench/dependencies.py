"""A scenario's dependencies: installed once with the network, kept as a layer, and shown read-only to each trial."""

import json
import os
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from umpire.baseline.elsewhere import NO_INSTALLS
from umpire.baseline.staging import holds_dependencies
from umpire.bench.system import System
from umpire.changes.roles import MANIFEST, role_of
from umpire.sandbox import trees
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.territory import Layout
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.locks import locked
from umpire.system.processes.interrupts import pause
from umpire.system.redact import redact
from umpire.system.text import printable

SHARED = "/opt/dependencies"  # for what installers would put in a home folder
_VERSION = 1
PLACES = {
    "GOMODCACHE": f"{SHARED}/go",
    "GOBIN": f"{SHARED}/bin",
    "UV_PYTHON_INSTALL_DIR": f"{SHARED}/python",
    "COREPACK_HOME": f"{SHARED}/corepack",
    "npm_config_prefix": SHARED,
}
_OFFLINE = NO_INSTALLS | {"GOPROXY": "off", "GOSUMDB": "off", "UV_OFFLINE": "1"}
# How to reach the registries. A value that holds a login stays behind.
_REGISTRY_VARIABLES = re.compile(
    r"(?i)(?:https?|all|no)_proxy|PIP_(?:EXTRA_)?INDEX_URL|PIP_TRUSTED_HOST|UV_(?:DEFAULT_)?INDEX(?:_URL)?|UV_NATIVE_TLS"
    r"|(?:npm_config|COREPACK_NPM)_registry|GO(?:PROXY|SUMDB|NOSUMDB|PRIVATE|TOOLCHAIN)"
)
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_CERTIFICATES = "/opt/certificates"
_RUNNERS_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")  # in `node_modules`
_METADATA = re.compile(r"(?:.*/)?(?:[^/]+\.egg-info/.*|_*version_*\.py)")


class SetupFailed(UmpireError):
    pass


@dataclass(frozen=True)
class Layer:
    folder: Path  # with `disk/`, which holds each of the `mounts` at its place, and `files/`, which are copied
    mounts: tuple[str, ...]

    @property
    def layout(self) -> Layout:
        packages = [place for place in self.mounts if place.endswith("/node_modules")]
        caches = tuple(f"{place}/{name}" for place in packages for name in _RUNNERS_CACHES)
        return Layout({place: self.source(place) for place in self.mounts}, env=_OFFLINE, scratch=caches)

    def source(self, place: str) -> Path:
        return self.folder / "disk" / place.lstrip("/")


def search_path(workdir: str) -> list[str]:
    return [f"{workdir}/.venv/bin", f"{workdir}/node_modules/.bin", f"{SHARED}/bin"]


def layer_of(
    scenario: System, tools: list[str], furnished: Callable[[Layout], Bubblewrap], stop: threading.Event | None = None
) -> Layer:
    """Installs them if need be, in a territory that `furnished` makes. `tools` are the versions of the installers."""
    folder = Path(home.state_folder(), "layers", _key(scenario, tools))
    if not (folder / "layer.json").exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(f"{folder}.lock"):
            if not (folder / "layer.json").exists():
                _install(scenario, furnished, folder, stop)
    return Layer(folder, tuple(json.loads((folder / "layer.json").read_bytes())["mounts"]))


def _key(scenario: System, tools: list[str]) -> str:
    assert scenario.spec.dependencies
    return trees.sha256(
        str(_VERSION),
        scenario.spec.dependencies.command,
        scenario.spec.workdir,
        scenario.spec.root.sha256 if scenario.spec.root else "",
        *tools,
        *_manifests(scenario),
    )[:24]


@lru_cache(maxsize=16)
def _manifests(scenario: System) -> list[str]:
    project = scenario.folder / "files" / scenario.spec.workdir[1:]
    files = trees.entries(project) if project.is_dir() else ()
    return [f"{name} {trees.file_hash(path)}" for name, path in files if role_of(name) == MANIFEST and path.is_file()]


def _install(
    scenario: System, furnished: Callable[[Layout], Bubblewrap], folder: Path, stop: threading.Event | None
) -> None:
    spec, workdir = scenario.spec.dependencies, scenario.spec.workdir
    assert spec
    with furnished(_way_to_the_registries()) as territory:
        (territory.disk / SHARED[1:]).mkdir()
        ended = territory.shell_online(spec.command, cwd=workdir, timeout=spec.timeout_s, stop=stop)
        pause(0, stop)
        if ended.exit_code:
            how = f"did not end in {spec.timeout_s:g} s" if ended.cause == "timeout" else f"exited {ended.shell_code}"
            output = "\n".join(redact(printable(ended.stdout[-4000:])).strip().split("\n")[-12:])
            raise SetupFailed(f"The set-up command {how}.\n{output}".strip())
        shutil.rmtree(folder, ignore_errors=True)  # what a killed process left
        mounts = _keep(territory.disk, scenario, folder)
    (folder / "layer.tmp").write_text(json.dumps({"schema_version": _VERSION, "mounts": mounts}))
    (folder / "layer.tmp").rename(folder / "layer.json")


def _way_to_the_registries() -> Layout:
    """The proxies, registries and certificates. Nothing else of the user's environment or home goes in."""
    env = {
        name: value
        for name, value in os.environ.items()
        if _REGISTRY_VARIABLES.fullmatch(name) and "@" not in value and redact(value) == value
    }
    bundles = {
        name: Path(os.environ[name]) for name in _CERTIFICATE_VARIABLES if os.path.isfile(os.environ.get(name, ""))
    }
    env |= {name: f"{_CERTIFICATES}/{name}" for name in bundles}
    return Layout({env[name]: path for name, path in bundles.items()}, env=env | {"CI": "1"})


def _keep(disk: Path, scenario: System, folder: Path) -> list[str]:
    """Keeps only packages and their metadata. What was built from the source would show it to older commits' tasks."""
    workdir = scenario.spec.workdir
    project = disk / workdir[1:]
    pristine = scenario.folder / "files" / workdir[1:]
    if any(path.resolve() != disk.resolve() / path.relative_to(disk) for path in (project, disk / SHARED[1:])):
        raise SetupFailed("The set-up command put a link in place of its own folder.")
    mounts = [SHARED]
    for name, path in _new_in(project, pristine):
        if holds_dependencies(path):
            _refuse_a_copy_of_the_project(path)
            mounts.append(f"{workdir}/{name}")
        elif _METADATA.fullmatch(name) and path.is_file():
            target = folder / "files" / workdir[1:] / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
    for place in mounts:
        target = folder / "disk" / place[1:]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(disk / place[1:], target)
        if target.name == "node_modules":
            for cache in _RUNNERS_CACHES:
                shutil.rmtree(target / cache, ignore_errors=True)
                (target / cache).mkdir(exist_ok=True)
    return mounts


def _new_in(project: Path, pristine: Path) -> Iterator[tuple[str, Path]]:
    """What the set-up added to the project, other than links and the contents of a folder of packages."""

    def is_wanted(name: str) -> bool:
        return name != ".git" and not ("/" in name and holds_dependencies((project / name).parent))

    for name, path in trees.entries(project, is_wanted):
        if not path.is_symlink() and not os.path.lexists(pristine / name):
            yield name, path


def _refuse_a_copy_of_the_project(environment: Path) -> None:
    for record in environment.glob("lib/python*/site-packages/*.dist-info/direct_url.json"):
        origin = json.loads(record.read_bytes())
        if "dir_info" in origin and not origin["dir_info"].get("editable"):
            raise SetupFailed(
                f"The set-up command installs a copy of {record.parent.name.partition('-')[0]}, so tests would not "
                "see a change to its source. Install it editable: pip install -e ."
            )
