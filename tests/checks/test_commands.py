import pytest

from umpire import shell
from umpire.checks.commands import changes_environment, is_check
from umpire.checks.registry import TOOLS


def each(text):
    return [command.strip() for line in text.strip().splitlines() for command in line.split(" | ")]


def holds(predicate, text, *arguments):
    return any(predicate(command, *arguments) for command in shell.parse(text, "/project"))


CHECKS = """
pytest -q | uv run pytest -x tests | python3.12 -m pytest | poetry run mypy . | python -m unittest discover -s tests
python test_price.py | python manage.py test | ./manage.py test shop | ruby -Ilib test/x_test.rb | node x.test.js
perl t/a.t | ruff check --fix | ruff format --check . | npx jest | yarn jest | pnpm vitest run | npx playwright test
node --test | node --import tsx --test a.ts | npx tsc --noEmit | npx eslint . | go test ./... | go -C sub vet ./...
cargo +nightly test | cargo clippy -- -D warnings | cargo nextest run | gcc -o a a.c | clang++-18 -c a.cc | ctest
bundle exec rspec | bin/rails test | vendor/bin/phpunit | php vendor/bin/phpunit | prove -lr t | ./mvnw -q clean verify
./gradlew :app:test | gradle build -x test | dotnet test | npm test | npm t | npm run test:unit | npm run lint
yarn build
pnpm -r test | pnpm --filter web typecheck | yarn workspace web test | bun test | bun run test | make | make -j 4
make -C sub check | make clean all | just test | tox | tox -e py311 | nox -s tests | hatch test | hatch run lint:all
rake | composer test | cmake --build build | npm run format:check | cargo fmt --check | cd a && X=1 timeout 9 pytest
"""
NOT_CHECKS = """
ls | git status | cat test.log | echo pytest | which pytest | command -v pytest | grep -r pytest . | pip install pytest
pytest --version | pytest --collect-only | jest --listTests | jest --watch | tsc -w | tsc --init | vitest watch
cargo test -- --list | cargo run -- test | cargo add test | go run . test | go test -list . | ctest -N | gcc -v
gcc -E a.c | make install | make clean | make -n test | make run | make docker-build | npm run dev | npm ci
npm install | rake db:migrate | cargo fmt
npm run test:watch | npm run | npm view test | yarn add test | pnpm add jest | ruff format . | ruff rule F401
python app.py | python -c pass | python manage.py migrate | node server.js | vim test_a.py | tox list | cmake -B build
mvn dependency:tree | gradle tasks | playwright install | just | just --list | npm run format | test -f a
"""
CHANGES = """
pip install six | python -m pip uninstall -y six | uv add six | uv pip install -e . | uv sync | poetry update | npm i
npm ci | yarn | pnpm --filter web add a | bun remove a | cargo add a | go get a | go mod tidy | bundle | gem install a
composer require a/b | sudo apt-get install -y a | brew upgrade | dotnet add package A | alembic upgrade head
python manage.py migrate | npx prisma generate | yarn prisma migrate dev | bin/rails db:migrate | rake db:reset
protoc a.proto | go generate ./... | npm run codegen | npm run db:migrate | make clean | cargo clean | mvn clean test
./gradlew clean | rm -rf node_modules | rm -rf ./build/ | rm -r .venv | cmake -S . -B build | docker compose up -d
docker compose -f a.yml restart db | php artisan migrate | git clean -fdx
"""
NO_CHANGES = """
rm -r test.log __pycache__ | rm src/build.py | pip list | pip show install | uv run pytest | npm test | npm run build
npm install --dry-run | npm ls | cargo test clean | go test ./... | make test | make test-db | cmake --build build
docker compose logs | docker ps | alembic history | echo pip install six | git status | mvn test | npm test -- setup
"""


@pytest.mark.parametrize("text", each(CHECKS))
def test_checks(text):
    assert holds(is_check, text, [])


@pytest.mark.parametrize("text", each(NOT_CHECKS))
def test_other_commands(text):
    assert not holds(is_check, text, [])


@pytest.mark.parametrize(
    ("text", "named", "expected"),
    [
        ("./run-tests.sh -v", "./run-tests.sh", True),
        ("bash run-tests.sh", "./run-tests.sh", True),
        ("env A=1 /project/bin/ci fast unit", "bin/ci fast", True),
        ("python3 tools/verify.py", "uv run python tools/verify.py", True),
        ("scripts/check-api.sh", "scripts/check-*.sh", True),
        ("make smoke", "make smoke", True),
        ("bin/ci slow", "bin/ci fast", False),
        ("bin/ci", "bin/ci fast", False),
        ("cat run-tests.sh", "./run-tests.sh", False),
        ("./run-tests.sh --help", "./run-tests.sh", False),
        ("ls", "", False),
        ("ls", "'", False),
    ],
)
def test_named_commands(text, named, expected):
    assert holds(is_check, text, [named]) == expected


@pytest.mark.parametrize("text", each(CHANGES))
def test_changes_to_the_environment(text):
    assert holds(changes_environment, text)


@pytest.mark.parametrize("text", each(NO_CHANGES))
def test_commands_that_leave_the_environment(text):
    assert not holds(changes_environment, text)


def test_every_reader_loads():
    assert all(tool.toolchain.select([]) for tool in TOOLS)
