import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.review.runners import Invocation, invocation
from gapreel.review.runners.known import RUNNERS
from gapreel.shell import Call, Word, parse


def asked(line: str) -> Invocation | None:
    return invocation(next(parse(line).commands()).call)


@pytest.mark.parametrize(
    ("line", "runner", "places", "filters"),
    [
        ("uv run pytest -xq -n auto --tb short -p no:cacheprovider .", "pytest", [], []),
        ("py.test ./tests/ a.py::T::t[x/../y]", "pytest", ["a.py::T::t[x/../y]", "tests"], []),
        ("python -m pytest -vk cart --lf --cov src", "pytest", [], ["--lf", "-k cart"]),
        ("pytest -kcart -rf --reruns 3", "pytest", [], ["-k cart"]),
        ("coverage run -m pytest tests", "pytest", ["tests"], []),
        ("python -m unittest discover -s tests -v", "unittest", ["tests"], []),
        ("python manage.py test shop -v 2 --settings a.b", "unittest", ["shop"], []),
        ("npx jest --watchAll=false -t adds src", "jest", ["src"], ["-t adds"]),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest", [], []),
        ("npx vitest run --reporter verbose", "vitest", [], []),
        ("vitest cart --watch=false", "vitest", ["cart"], []),
        ("node --import tsx --test test/", "node --test", ["test"], []),
        ("mocha -R dot -g adds", "mocha", [], ["-g adds"]),
        ("npx playwright test --project=firefox", "playwright", [], ["--project firefox"]),
        ("go test -race -count 1 -timeout 30s ./...", "go test", [], []),
        ("go test ./cart/... --run=Add -args x", "go test", ["cart"], ["-run Add"]),
        ("go test -run '^$' ./...", "go build", [], []),
        ("go build -o bin/shop ./cmd/shop", "go build", ["cmd/shop"], []),
        ("go vet ./...", "go vet", [], []),
        ("cargo +nightly test -p cart adds -- --nocapture", "cargo test", ["cart"], ["adds"]),
        ("cargo test --workspace --features tax", "cargo test", [], []),
        ("cargo test --no-run", "cargo build", [], []),
        ("cargo nextest run --lib", "cargo nextest", [], ["--lib"]),
        ("cargo clippy --all-targets -- -D warnings", "cargo clippy", [], []),
        ("./mvnw -q clean verify -pl cart -Dtest=Tax", "maven", ["cart"], ["-Dtest Tax"]),
        ("mvn -f pom.xml test -DskipTests=false", "maven", [], []),
        ("mvn install -DskipTests", "maven build", [], []),
        ("mvn package -D maven.test.skip=true", "maven build", [], []),
        ("./gradlew :shop:cart:test --tests Tax", "gradle", ["shop/cart"], ["--tests Tax"]),
        ("gradle integrationTest", "gradle", [], ["--task integrationTest"]),
        ("gradle clean build", "gradle", [], []),
        ("gradle build -x test", "gradle build", [], ["-x test"]),
        ("bundle exec rspec -f d spec/a_spec.rb:3", "rspec", ["spec/a_spec.rb:3"], []),
        ("dotnet test Shop.sln -c Release /p:A=b", "dotnet test", [], []),
        ("dotnet build", "dotnet build", [], []),
        ("php vendor/bin/phpunit --filter Tax", "phpunit", [], ["--filter Tax"]),
        ("ruff check --output-format concise src", "ruff", ["src"], []),
        ("ruff format --check .", "ruff format", [], []),
        ("eslint . --ext .ts --max-warnings 0", "eslint", [], []),
        ("mypy --strict -p shop", "mypy", ["shop"], []),
        ("tsc --noEmit -p tsconfig.json", "tsc", [], []),
        ("tsc -p web/tsconfig.json --pretty false", "tsc", ["web"], []),
    ],
)
def test_a_command_line_gives_its_runner_and_what_it_is_limited_to(line, runner, places, filters):
    found = asked(line)
    assert (found.runner, sorted(found.places), sorted(found.filters)) == (runner, places, filters)


@pytest.mark.parametrize(
    "line",
    [
        *("pytest --version", "pytest -q --co", "pytest -qh", "python", "python app.py", "A=1"),
        *("jest --watch", "jest --listTests", "vitest watch", "vitest list", "node app.js --test"),
        *("mocha --dry-run", "playwright install", "playwright test --list", "tsc -w"),
        *("go test -list .", "go run .", "cargo test -- --list", "cargo run", "cargo fmt"),
        *("mvn -v", "mvn dependency:tree", "gradle test --dry-run", "gradle test -x test"),
        *("gradle help --task test", "rspec --dry-run", "dotnet test --list-tests", "black ."),
        *("ruff format .", "ruff rule F401", "prettier --write .", "python manage.py migrate"),
    ],
)
def test_a_command_that_checks_nothing_is_no_invocation(line):
    assert asked(line) is None


@pytest.mark.parametrize(
    ("line", "exclusions"),
    [
        ("pytest --deselect a.py::t --ignore=b.py", {"--deselect a.py::t", "--ignore b.py"}),
        ("pytest -k 'not tax'", {"-k not tax"}),
        ("pytest -m 'not slow' -k notes", set()),
        ("go test -skip Tax ./...", {"-skip Tax"}),
        ("cargo test -- --skip tax", {"--skip tax"}),
        ("mvn test '-Dtest=!Tax'", {"-Dtest !Tax"}),
        ("ruff check --ignore F401", {"--ignore F401"}),
    ],
)
def test_what_is_left_out_by_name_is_an_exclusion(line, exclusions):
    assert asked(line).exclusions == exclusions <= asked(line).filters


def test_leniency_and_rewriting_are_noticed():
    assert asked("ruff check --exit-zero").is_lenient
    assert asked("mvn test -Dmaven.test.failure.ignore=true").is_lenient
    assert asked("eslint --fix .").rewrites
    assert asked("jest -iu").rewrites
    assert asked("ruff check") == Invocation("ruff", "lint")


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from([command for runner in RUNNERS for command in runner.commands]),
    st.lists(st.text("-=:.+/Dkpx \n", max_size=6), max_size=5),
)
def test_any_arguments_can_be_read(command, arguments):
    found = invocation(Call(tuple(Word(x, 0, 0, x) for x in [*command.split(), *arguments])))
    assert found is None or not found.places & {"", "."}
