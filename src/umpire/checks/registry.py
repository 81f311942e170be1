"""The tools that Umpire knows. Loaded for every shell call, so it holds plain data and imports readers on demand."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.checks.toolchains.base import Toolchain


class Tool:
    """One line of the registry. Alternatives in `commands` and `marks` are separated by `|`.

    In a command, the word after the program is its subcommand; options, and words after `...`, may stand anywhere.
    A mark is text that the tool often prints: a task runner's output is shown only to readers whose mark it holds.
    """

    __slots__ = ("commands", "family", "kind", "marks", "name", "reader")

    def __init__(self, name: str, kind: str, reader: str, commands: str, marks: str = "", family: str = "") -> None:
        self.name, self.kind, self.reader, self.commands, self.marks = name, kind, reader, commands, marks
        self.family = family or name

    def load(self) -> Toolchain:
        module, _, name = self.reader.partition(":")
        toolchain: Toolchain = getattr(__import__(f"umpire.checks.toolchains.{module}", fromlist=[name]), name)()
        return toolchain


_PYTEST_MARKS = "test session starts|short test summary|passed in |failed in |skipped in |s ===|no tests ran|conftest"
_UNITTEST = "unittest|django test|django-admin test|manage.py test"
_JEST = "jest|react-scripts test|craco test"
_MAVEN_TEST = "mvn ... test|mvn ... verify|mvn ... integration-test|mvn ... surefire:test"
_GRADLE_TEST = "gradle ... test*|gradle ... *:test*|gradle ... *Test|gradle ... check|gradle ... *:check"
_GRADLE_BUILD = "gradle ... *build|gradle ... *assemble*|gradle ... *compile*|gradle ... *classes|gradle ... *jar"
_COMPILERS = "gcc|g++|cc|c++|clang|clang++|gcc-*|g++-*|clang-1*|clang-2*|clang++-*"
_LINTERS = "flake8|pylint|pyright|basedpyright|ty check|golangci-lint run|staticcheck|rubocop|shellcheck|oxlint"

TOOLS = (
    Tool("pytest", "test", "pytest:Pytest", "pytest|py.test", _PYTEST_MARKS, "python-test"),
    Tool("unittest", "test", "unittest:Unittest", _UNITTEST, 'Ran |FAILED (|.py", line', "python-test"),
    Tool("mypy", "types", "mypy:Mypy", "mypy|dmypy run|dmypy check", ": error: |source file"),
    Tool("ruff format", "format", "formatters:Formatter", "ruff format --check|ruff format --diff", "formatted"),
    Tool("ruff", "lint", "ruff:Ruff", "ruff check|ruff .", "All checks passed!|Found "),
    Tool("jest", "test", "jest:Jest", _JEST, "Test Suites: |Tests:  |No tests found,|  ● "),
    Tool("vitest", "test", "vitest:Vitest", "vitest", " Test Files | RUN  v| FAIL  "),
    Tool("mocha", "test", "mocha:Mocha", "mocha|_mocha|ts-mocha", " passing (|Exception during run|No test files"),
    Tool("node --test", "test", "node:NodeTest", "node --test|tsx --test", "duration_ms|✖ "),
    Tool("tape", "test", "tape:Tape", "tape", "\n# pass  |TAP version 13"),
    Tool("playwright", "test", "playwright:Playwright", "playwright test", " worker| › |Error: No tests found"),
    Tool("tsc", "types", "tsc:Tsc", "tsc|tsgo|vue-tsc", "error TS"),
    Tool("eslint", "lint", "eslint:Eslint", "eslint|next lint", " problem|  error  |ESLint"),
    Tool("go test", "test", "go:GoTest", "go test|gotestsum", 'ok  \t|FAIL\t|--- FAIL|?   \t|"Action"'),
    Tool("go build", "build", "go:GoBuild", "go build", ".go:"),
    Tool("go vet", "lint", "go:GoBuild", "go vet"),
    Tool("cargo test", "test", "cargo:CargoTest", "cargo test|cargo t|cargo nextest ... run", "test result: |running "),
    Tool("cargo build", "build", "cargo:CargoBuild", "cargo build|cargo b|cargo check|cargo c", ".rs:|Finished `"),
    Tool("cargo clippy", "lint", "cargo:CargoBuild", "cargo clippy"),
    Tool("ctest", "test", "ctest:Ctest", "ctest", "Test project |% tests passed|tests FAILED:"),
    Tool("cc", "build", "cc:Compiler", _COMPILERS, "error: |undefined reference"),
    Tool("rspec", "test", "rspec:Rspec", "rspec", " example|Failure/Error"),
    Tool("minitest", "test", "minitest:Minitest", "minitest|rails test|rails t", " assertions, |Run options: |.rb:"),
    Tool("phpunit", "test", "phpunit:Phpunit", "phpunit|paratest|simple-phpunit", "PHPUnit |Assertions: |OK ("),
    Tool("prove", "test", "prove:Prove", "prove", "\nResult: |Failed test"),
    Tool("maven", "test", "maven:Maven", _MAVEN_TEST, "[INFO] BUILD |[ERROR] "),
    Tool("maven", "build", "maven:Maven", "mvn ... *compile|mvn ... package|mvn ... install"),
    Tool("gradle", "test", "gradle:Gradle", _GRADLE_TEST, "BUILD SUCCESSFUL|BUILD FAILED"),
    Tool("gradle", "build", "gradle:Gradle", _GRADLE_BUILD),
    Tool("dotnet test", "test", "dotnet:DotnetTest", "dotnet test", " - Failed: |Total tests: |Test run summary"),
    Tool("dotnet build", "build", "dotnet:DotnetBuild", "dotnet build|msbuild", ": error |Build succeeded"),
    # These have no reader of their own, and each goes by the name of its program.
    Tool("", "format", "formatters:Formatter", "black --check|prettier --check|prettier -c|cargo fmt --check"),
    Tool("", "lint", "generic:Linter", _LINTERS),
    Tool("", "build", "generic:Linter", "javac|swift build"),
    Tool("", "test", "generic:Unknown", "bun test|deno test|swift test|mix test|dart test|flutter test|bats|pest|ava"),
)
