"""The tools that Umpire knows: the commands that start each, and the toolchain that reads it."""

from __future__ import annotations

from dataclasses import dataclass

from umpire.checks.toolchains import bats, cargo, dart, dotnet, elixir, formatters, generic, prove
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.golang import go, gofmt, golangci
from umpire.checks.toolchains.javascript import (
    biome,
    bun,
    deno,
    eslint,
    jest,
    karma,
    mocha,
    node,
    oxlint,
    playwright,
    tape,
    tsc,
    vitest,
)
from umpire.checks.toolchains.jvm import gradle, maven, sbt
from umpire.checks.toolchains.native import cc, ctest, swift
from umpire.checks.toolchains.php import pest, phpunit
from umpire.checks.toolchains.python import mypy, pytest, ruff, unittest
from umpire.checks.toolchains.ruby import minitest, rspec


@dataclass(frozen=True, eq=False)
class Tool:
    name: str  # "" if it goes by the name of its program and subcommand
    kind: str
    toolchain: Toolchain
    # The word after the program is its subcommand. Options, and words after `...`, may stand anywhere.
    commands: tuple[str, ...] = ()
    # Text that it often prints. A task's output is shown only to the toolchains whose marks it holds.
    marks: tuple[str, ...] = ()
    family: str = ""  # by default, its name
    idle: tuple[str, ...] = ()  # options and subcommands with which it only lists, explains or keeps watching

    @property
    def output_format(self) -> str:
        """Toolchains of one module read each other's output, as those of `go build` and `go test` do."""
        return type(self.toolchain).__module__


TOOLS = (
    # Python
    Tool(
        "pytest",
        "test",
        pytest.Pytest(),
        ("pytest", "py.test"),
        marks=(
            "test session starts",
            "short test summary",
            "passed in ",
            "failed in ",
            "skipped in ",
            "s ===",
            "no tests ran",
            "conftest",
        ),
        family="python-test",
        idle=("-V",),
    ),
    Tool(
        "unittest",
        "test",
        unittest.Unittest(),
        ("unittest", "django test", "django-admin test", "manage.py test"),
        marks=("Ran ", "FAILED (", '.py", line'),
        family="python-test",
    ),
    Tool(
        "mypy",
        "types",
        mypy.Mypy(),
        ("mypy", "dmypy run", "dmypy check"),
        marks=(": error: ", "source file"),
        idle=("-V",),
    ),
    Tool(
        "ruff format",
        "format",
        formatters.Formatter(),
        ("ruff format --check", "ruff format --diff"),
        marks=("formatted",),
    ),
    Tool("ruff", "lint", ruff.Ruff(), ("ruff check", "ruff ."), marks=("All checks passed!", "Found "), idle=("-w",)),
    # JavaScript and TypeScript
    Tool(
        "jest",
        "test",
        jest.Jest(),
        ("jest", "react-scripts test", "craco test"),
        marks=("Test Suites: ", "Tests:  ", "No tests found,", "  ● "),
        idle=("-v",),
    ),
    Tool(
        "vitest",
        "test",
        vitest.Vitest(),
        ("vitest",),
        marks=("Test Files ", " RUN  v", " FAIL  "),
        idle=("-v", "-w", "watch", "dev", "list", "init", "bench"),
    ),
    Tool(
        "mocha",
        "test",
        mocha.Mocha(),
        ("mocha", "_mocha", "ts-mocha"),
        marks=(" passing (", "Exception during run", "No test files"),
        idle=("-V", "-w", "init"),
    ),
    Tool(
        "node --test", "test", node.NodeTest(), ("node --test", "tsx --test"), marks=("duration_ms", "✖ ", "\n# fail ")
    ),
    Tool("tape", "test", tape.Tape(), ("tape",), marks=("\n# pass  ", "TAP version 13")),
    Tool(
        "playwright",
        "test",
        playwright.Playwright(),
        ("playwright test",),
        marks=(" worker", " › ", "Error: No tests found", " passed ("),
    ),
    Tool("bun test", "test", bun.BunTest(), ("bun test",), marks=("bun test v", " fail\n", "(fail) ")),
    Tool("deno test", "test", deno.DenoTest(), ("deno test",), marks=(" passed |",)),
    Tool("karma", "test", karma.Karma(), ("ng test", "karma start"), marks=("TOTAL: ", "): Executed ")),
    Tool("tsc", "types", tsc.Tsc(), ("tsc", "tsgo", "vue-tsc"), marks=("error TS",), idle=("-v", "-w")),
    Tool(
        "eslint",
        "lint",
        eslint.Eslint(),
        ("eslint", "next lint", "ng lint", "expo lint"),
        marks=(" problem", "  error  ", "ESLint"),
        idle=("-v", "--env-info"),
    ),
    Tool(
        "biome",
        "lint",
        biome.Biome(),
        ("biome check", "biome lint", "biome ci", "ultracite check"),
        marks=("Checked ", " ━━━", " were emitted while"),
    ),
    Tool(
        "oxlint",
        "lint",
        oxlint.Oxlint(),
        ("oxlint",),
        marks=(" rules using ", ",-[", "╭─[", ": error eslint", ": error typescript"),
        idle=("--rules",),
    ),
    Tool(
        "prettier",
        "format",
        formatters.Formatter(),
        ("prettier --check", "prettier -c"),
        marks=("Checking formatting...", "Prettier code style", "Code style issues"),
    ),
    # Go
    Tool(
        "go test",
        "test",
        go.GoTest(),
        ("go test", "gotestsum"),
        marks=("ok  \t", "FAIL\t", "--- FAIL", "?   \t", '"Action"'),
        idle=("-n",),
    ),
    Tool(
        "golangci-lint run",
        "lint",
        golangci.GolangciLint(),
        ("golangci-lint run",),
        marks=(" issues.\n", " issues:\n", ".go:", "level=error msg="),
    ),
    Tool("go build", "build", go.GoBuild(), ("go build",), marks=(".go:",)),
    Tool("go vet", "lint", go.GoVet(), ("go vet",)),
    Tool("gofmt", "format", gofmt.Gofmt(), ("gofmt -l", "gofmt -d", "gofumpt -l", "goimports -l"), idle=("-w",)),
    # Rust
    Tool(
        "cargo nextest",
        "test",
        cargo.Nextest(),
        ("cargo nextest ... run", "cargo nextest ... r"),
        marks=(" Summary [", "Nextest run ID", " FAIL [ "),
    ),
    Tool("cargo test", "test", cargo.CargoTest(), ("cargo test", "cargo t"), marks=("test result: ", "running ")),
    Tool(
        "cargo build",
        "build",
        cargo.CargoBuild(),
        ("cargo build", "cargo b", "cargo check", "cargo c"),
        marks=(".rs:", "Finished `"),
    ),
    Tool("cargo clippy", "lint", cargo.CargoBuild(), ("cargo clippy",)),
    # C, C++ and Swift
    Tool(
        "ctest",
        "test",
        ctest.Ctest(),
        ("ctest",),
        marks=("Test project ", "% tests passed", "tests FAILED:"),
        idle=("-N",),
    ),
    Tool(
        "cc",
        "build",
        cc.Compiler(),
        ("gcc", "g++", "cc", "c++", "clang", "clang++", "gcc-*", "g++-*", "clang-1*", "clang-2*", "clang++-*"),
        marks=("error: ", "undefined reference"),
        idle=("-E", "-M", "-MM", "-dumpversion", "-dumpmachine"),
    ),
    Tool(
        "swift test",
        "test",
        swift.SwiftTest(),
        ("swift test",),
        marks=("Test Suite '", "Test run with ", " unexpected) in "),
        idle=("list", "-l"),
    ),
    Tool(
        "xcodebuild",
        "test",
        swift.XcodeTest(),
        ("xcodebuild ... test", "xcodebuild ... test-without-building"),
        marks=("** TEST ",),
    ),
    Tool("", "build", swift.SwiftBuild(), ("swift build", "xcodebuild ... build", "xcodebuild ... build-for-testing")),
    # Ruby, PHP and Perl
    Tool("rspec", "test", rspec.Rspec(), ("rspec",), marks=(" example", "Failure/Error"), idle=("-v",)),
    Tool(
        "minitest",
        "test",
        minitest.Minitest(),
        ("minitest", "rails test", "rails t"),
        marks=(" assertions, ", "Run options: ", ".rb:"),
    ),
    Tool(
        "phpunit",
        "test",
        phpunit.Phpunit(),
        ("phpunit", "paratest", "simple-phpunit"),
        marks=("PHPUnit ", "Assertions: ", "OK ("),
    ),
    Tool("pest", "test", pest.Pest(), ("pest", "artisan test"), marks=(" assertions)", " assertion)", "  FAILED  ")),
    Tool("prove", "test", prove.Prove(), ("prove",), marks=("\nResult: ", "Failed test"), idle=("-V", "-D")),
    # The JVM and .NET
    Tool(
        "maven",
        "test",
        maven.Maven(),
        ("mvn ... test", "mvn ... verify", "mvn ... integration-test", "mvn ... surefire:test"),
        marks=("[INFO] BUILD ", "[ERROR] "),
    ),
    Tool("maven", "build", maven.Maven(), ("mvn ... *compile", "mvn ... package", "mvn ... install")),
    Tool(
        "gradle",
        "test",
        gradle.Gradle(),
        ("gradle ... test*", "gradle ... *:test*", "gradle ... *Test", "gradle ... check", "gradle ... *:check"),
        marks=("BUILD SUCCESSFUL", "BUILD FAILED"),
        idle=("-m", "-t"),
    ),
    Tool(
        "gradle",
        "build",
        gradle.Gradle(),
        (
            "gradle ... *build",
            "gradle ... *assemble*",
            "gradle ... *compile*",
            "gradle ... *classes",
            "gradle ... *jar",
        ),
        idle=("-m", "-t"),
    ),
    Tool(
        "gradle",
        "lint",
        gradle.Gradle(),
        ("gradle ... lint*", "gradle ... *:lint*", "gradle ... *Check", "gradle ... *detekt", "gradle ... checkstyle*"),
        idle=("-m", "-t"),
    ),
    Tool(
        "sbt",
        "test",
        sbt.Sbt(),
        ("sbt ... test*", "sbt ... */test*", "sbt ... *:test", "sbt ... *;*test*"),
        marks=("[info] Tests: ", "*** FAILED ***", "] Passed: Total", "] Failed: Total"),
    ),
    Tool("sbt", "build", sbt.Sbt(), ("sbt ... *compile",)),
    Tool(
        "dotnet test",
        "test",
        dotnet.DotnetTest(),
        ("dotnet test",),
        marks=(" - Failed: ", "Total tests: ", "Test run summary"),
        idle=("-t",),
    ),
    Tool(
        "dotnet build",
        "build",
        dotnet.DotnetBuild(),
        ("dotnet build", "msbuild"),
        marks=(": error ", "Build succeeded"),
    ),
    # Other languages
    Tool("mix test", "test", elixir.ExUnit(), ("mix test",), marks=("s async, ",)),
    Tool("", "test", dart.DartTest(), ("dart test", "flutter test")),
    Tool("bats", "test", bats.Bats(), ("bats",)),
    # Tools that share a reader
    Tool("", "format", formatters.Formatter(), ("black --check", "cargo fmt --check")),
    Tool(
        "",
        "lint",
        generic.Linter(),
        (
            "flake8",
            "pylint",
            "pyright",
            "basedpyright",
            "ty check",
            "pyrefly check",
            "staticcheck",
            "rubocop",
            "standardrb",
            "shellcheck",
            "actionlint",
            "markdownlint",
            "markdownlint-cli2",
            "stylelint",
            "hadolint",
            "yamllint",
            "swiftlint",
            "deno lint",
            "deno check",
        ),
    ),
    Tool("", "build", generic.Linter(), ("javac",)),
    # Tools that are judged by their exit code and their last words
    Tool(
        "",
        "test",
        generic.Unknown(),
        (
            "ava",
            "jasmine",
            "cypress run",
            "cucumber",
            "cucumber-js",
            "behat",
            "behave",
            "codecept run",
            "zig test",
            "zig build ... test",
            "cabal test",
            "stack test",
            "lein test",
            "dune test",
            "dune runtest",
            "rebar3 eunit",
            "forge test",
            "hardhat test",
            "busted",
            "ginkgo",
        ),
        idle=("watch", "generate", "bootstrap", "version"),
    ),
    Tool(
        "",
        "types",
        generic.Unknown(),
        (
            "svelte-check",
            "astro check",
            "nuxi typecheck",
            "nuxt typecheck",
            "phpstan",
            "psalm",
            "srb tc",
            "mix dialyzer",
            "dart analyze",
            "flutter analyze",
        ),
    ),
    Tool(
        "",
        "lint",
        generic.Unknown(),
        ("mix credo", "phpcs", "terraform validate", "knip"),
    ),
    Tool(
        "",
        "format",
        generic.UnknownAndSilent(),
        (
            "deno fmt --check",
            "mix format --check-formatted",
            "dotnet format --verify-no-changes",
            "pint --test",
            "isort --check*",
        ),
    ),
    Tool(
        "",
        "build",
        generic.Unknown(),
        (
            "vite build",
            "next build",
            "astro build",
            "nuxt build",
            "ng build",
            "tsup",
            "webpack",
            "cabal build",
            "stack build",
            "forge build",
        ),
        idle=("serve", "-w", "run"),
    ),
    Tool("", "build", generic.UnknownAndSilent(), ("mix compile", "zig build", "dune build", "nest build")),
    Tool("", "lint", generic.UnknownAndSilent(), ("pre-commit run", "prek run")),
)
