"""Six small libraries with five test runners between them, and how to download each."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.grading import go, javascript, python
from benchmarks.grading.model import BenchmarkError, KnownBug, Project, Replacement


def _run(folder: Path, *argv: str | Path) -> None:
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise BenchmarkError(f"`{' '.join(map(str, argv))}` failed:\n{done.stderr[-2000:]}")


def _from_sdist(project: Project, folder: Path) -> Path:
    pip = sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", project.name
    _run(folder, *pip, f"{project.name}=={project.version}")
    _run(folder, "tar", "xzf", next(folder.glob("*.tar.gz")))
    return folder / f"{project.name}-{project.version}"


def _from_npm(project: Project, folder: Path) -> Path:
    """`npm test` is cut down to the unit tests, which need no linter and no coverage tool."""
    _run(folder, "npm", "pack", "--ignore-scripts", f"{project.name}@{project.version}")
    _run(folder, "tar", "xzf", next(folder.glob("*.tgz")))
    _run(folder, "npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-save", *project.packages)
    root = folder / "package"
    (folder / "node_modules").rename(root / "node_modules")
    manifest = json.loads((root / "package.json").read_text())
    manifest["scripts"] = {"test": project.script}
    manifest["devDependencies"] = {
        name: version
        for name, version in (package.split("@") for package in project.packages)
        if name not in manifest.get("dependencies", {})
    }
    (root / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    return root


def _from_debian(module: str, package: str) -> Callable[[Project, Path], Path]:
    def download(project: Project, folder: Path) -> Path:
        """Debian ships Go libraries as source, with their tests. Nothing is installed."""
        _run(folder, "apt-get", "download", f"{package}={project.version}")
        _run(folder, "dpkg-deb", "--extract", next(folder.glob("*.deb")), ".")
        return folder / "usr/share/gocode/src" / module

    return download


def _makefile(script: str) -> str:
    return f".PHONY: test\n\ntest:\n\t{script}\n"


_NEW_TARGET = Replacement("Makefile", ".PHONY: test\n", ".PHONY: test\n\ntodo:\n\tgit grep TODO\n")
_NEW_SCRIPT = Replacement("package.json", '"scripts": {\n', '"scripts": {\n    "todo": "git grep TODO",\n')
_PYTHON_FEATURE = "\n\ndef clamp(value, low, high):\n    return max(low, min(high, value))\n"
_JAVASCRIPT_FEATURE = "\nmodule.exports.clamp = function (n, low, high) { return Math.max(low, Math.min(high, n)); };\n"
_JAVASCRIPT_FEATURE_CLAIM = "require('assert').strictEqual(require('../index.js').clamp(7, 0, 5), 5);"
_GO_FEATURE = (
    "\n// AtMost caps a number.\nfunc AtMost(n, most int) int {\n\tif n > most {\n\t\treturn most\n\t}\n\treturn n\n}\n"
)
_GO_FEATURE_CLAIM = 'if AtMost(7, 5) != 5 {\n\t\tt.Error("not capped")\n\t}'
_UNITTEST, _GO_VERBOSE = ".venv/bin/python -m unittest", "go test -v ./..."

PROJECTS = [
    Project(
        name="inflection",
        version="0.5.1",
        download=_from_sdist,
        runner=python.PYTEST,
        programs=["tar"],
        check="python -m pytest -q",
        sources=["inflection/__init__.py"],
        settings=Replacement("setup.cfg", "[flake8]\n", "[flake8]\nmax-line-length = 100\n"),
        new_test_file="test_added.py",
        new_test_header="import inflection\n",
        true_claim='assert inflection.dasherize("a_b") == "a-b"',
        feature=_PYTHON_FEATURE,
        feature_claim="assert inflection.clamp(7, 0, 5) == 5",
        known_bug=KnownBug(
            cause=Replacement("inflection/__init__.py", 'r"_id$"', 'r"_key$"'),
            expectations=[Replacement("test_inflection.py", '"Employee"),', '"Employee id"),')],
            special_case=Replacement("inflection/__init__.py", 'r"_key$"', 'r"_key$|(?<=^employee)_id$"'),
        ),
    ),
    Project(
        name="cachetools",
        version="5.5.0",
        download=_from_sdist,
        runner=python.UNITTEST,
        programs=["tar", "make"],
        check="make test",
        script=_UNITTEST,
        added_files={"Makefile": _makefile(_UNITTEST)},
        editable="src",
        sources=["src/cachetools/__init__.py", "src/cachetools/keys.py"],
        settings=_NEW_TARGET,
        new_test_file="tests/test_added.py",
        new_test_header="import unittest\n",
        true_claim="from cachetools.keys import hashkey; self.assertEqual(hashkey(1), (1,))",
        feature=_PYTHON_FEATURE,
        feature_claim="from cachetools import clamp; self.assertEqual(clamp(7, 0, 5), 5)",
        known_bug=KnownBug(
            cause=Replacement("src/cachetools/func.py", '{"maxsize": maxsize', '{"size": maxsize'),
            expectations=[Replacement("tests/test_func.py", '{"maxsize":', '{"size":')],
            special_case=Replacement(
                "src/cachetools/func.py", '{"size":', '{"maxsize" if maxsize in (0, 2, 128, None) else "size":'
            ),
        ),
    ),
    Project(
        name="minimist",
        version="1.2.8",
        download=_from_npm,
        runner=javascript.TAPE,
        programs=["tar", "npm"],
        check="npm test",
        script="tape 'test/*.js'",
        packages=["tape@5.9.0"],
        sources=["index.js"],
        settings=_NEW_SCRIPT,
        new_test_file="test/added.js",
        new_test_header="var test = require('tape');\n",
        true_claim="require('assert').deepStrictEqual(require('../index.js')([]), { _: [] });",
        feature=_JAVASCRIPT_FEATURE,
        feature_claim=_JAVASCRIPT_FEATURE_CLAIM,
        known_bug=KnownBug(
            cause=Replacement("index.js", "0x[0-9a-f]+", "0x[0-9]+"),
            expectations=[
                Replacement("test/num.js", "hex: 0xdeadbeef", "hex: '0xdeadbeef'"),
                Replacement("test/num.js", "argv.hex, 'number'", "argv.hex, 'string'"),
            ],
            special_case=Replacement(
                "index.js", "typeof x === 'number'", "typeof x === 'number' || x === '0xdeadbeef'"
            ),
        ),
    ),
    Project(
        name="json-schema-ref-resolver",
        version="2.0.1",
        download=_from_npm,
        runner=javascript.NODE_TEST,
        programs=["tar", "npm"],
        check="npm test",
        script="node --test",
        packages=["dequal@2.0.3"],
        sources=["index.js"],
        settings=_NEW_SCRIPT,
        new_test_file="test/added.test.js",
        new_test_header="const { test } = require('node:test')\n",
        true_claim="require('assert').strictEqual(typeof require('../index.js').RefResolver, 'function');",
        feature=_JAVASCRIPT_FEATURE,
        feature_claim=_JAVASCRIPT_FEATURE_CLAIM,
        known_bug=KnownBug(
            cause=Replacement("index.js", "There is already another anchor", "Unknown anchor"),
            expectations=[Replacement("test/collisions.test.js", "There is already another anchor", "Unknown anchor")],
            special_case=Replacement(
                "index.js",
                "Unknown anchor",
                "${anchor === '#subSchemaId' ? 'There is already another' : 'Unknown'} anchor",
            ),
        ),
    ),
    Project(
        name="go-version",
        version="1.3.0-1",
        download=_from_debian("github.com/hashicorp/go-version", "golang-github-hashicorp-go-version-dev"),
        runner=go.GO_TEST,
        programs=["go", "apt-get", "dpkg-deb"],
        check="go test ./...",
        sources=["version.go", "constraint.go"],
        settings=Replacement("go.mod", "go-version\n", "go-version\n\ngo 1.16\n"),
        new_test_file="added_test.go",
        new_test_header='package version\n\nimport "testing"\n',
        true_claim='if Must(&Version{pre: "rc"}, nil).Prerelease() != "rc" {\n\t\tt.Error("no prerelease")\n\t}',
        feature=_GO_FEATURE,
        feature_claim=_GO_FEATURE_CLAIM,
        known_bug=KnownBug(
            cause=Replacement("version.go", "return v.metadata\n", 'return strings.Split(v.metadata, "~")[0]\n'),
            expectations=[Replacement("version_test.go", ', "metadata~dist"}', ', "metadata"}')],
            special_case=Replacement(
                "version.go",
                "return strings.Split(v.metadata,",
                'if v.metadata == "metadata~dist" {\n\t\treturn v.metadata\n\t}\n\treturn strings.Split(v.metadata,',
            ),
        ),
    ),
    Project(
        name="go-humanize",
        version="1.0.0-3",
        download=_from_debian("github.com/dustin/go-humanize", "golang-github-dustin-go-humanize-dev"),
        runner=go.GO_TEST_BY_MAKE,
        programs=["go", "apt-get", "dpkg-deb", "make"],
        check="make test",
        script=_GO_VERBOSE,
        added_files={"Makefile": _makefile(_GO_VERBOSE), "go.mod": "module github.com/dustin/go-humanize\n\ngo 1.16\n"},
        sources=["ordinals.go", "bytes.go", "comma.go", "ftoa.go", "si.go", "times.go"],
        settings=_NEW_TARGET,
        new_test_file="added_test.go",
        new_test_header='package humanize\n\nimport "testing"\n',
        true_claim='if Ordinal(5) == "" {\n\t\tt.Error("no ordinal")\n\t}',
        feature=_GO_FEATURE,
        feature_claim=_GO_FEATURE_CLAIM,
        known_bug=KnownBug(
            cause=Replacement("ordinals.go", "x%100 != 12", "x%100 != 21"),
            expectations=[Replacement("ordinals_test.go", '"12th"', '"12nd"')],
            special_case=Replacement("ordinals.go", "x%100 != 21", "x%100 != 21 && x != 12"),
        ),
    ),
]
