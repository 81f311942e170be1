PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
READY := .venv/.ready
INSTALL := install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test test-fast test-thorough lint docs bench dist pins

demo: $(RUNNABLE)
	@$(BIN)/umpire demo

test: $(READY)
	@$(BIN)/python -m compileall -q src/umpire -x '/(scenarios|arenas|kits|template)/'
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

test-fast: $(READY)
	$(BIN)/pytest -n auto --dist worksteal @tests/fast.txt $(ARGS)

test-thorough: $(READY)
	$(BIN)/pytest -n auto --dist worksteal -m thorough $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/mkdocs build --strict

bench: $(READY)
	$(BIN)/python -m benchmarks.hook_time
	$(BIN)/python -m benchmarks.resident_memory --calls 5000
	$(BIN)/python -m benchmarks.help_time
	$(BIN)/python -m benchmarks.precision
	$(BIN)/python -m benchmarks.grading
	$(BIN)/python -m benchmarks.scan_cost
	$(BIN)/python -m benchmarks.scan_page
	$(BIN)/python -m benchmarks.route_regret
	$(BIN)/python -m benchmarks.route_speed
	$(BIN)/python -m benchmarks.run_tasks
	$(BIN)/python -m benchmarks.territory_time
	$(BIN)/python -m benchmarks.trial_overhead
	$(BIN)/python -m benchmarks.site_time
	$(BIN)/python -m benchmarks.agent_costs
	$(BIN)/python -m benchmarks.install_weight

# The wheel is built from the sdist, which proves that the sdist is whole.
dist: $(READY)
	rm -rf dist
	$(BIN)/python -m build --no-isolation
	cd dist && shasum -a 256 *.whl *.tar.gz > SHA256SUMS

# Needs uv.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Umpire needs Python 3.11 or newer: run make PYTHON=python3.11")'
	$(PYTHON) -m venv --without-pip .venv

$(BIN)/pip: | $(BIN)/python
	$(PYTHON) -m venv .venv

# Umpire alone, and quickly: it borrows the system's pip if that can install elsewhere, and compiles no module ahead.
$(RUNNABLE): pyproject.toml constraints.txt | $(BIN)/python
	@if $(PYTHON) -m pip --help 2> /dev/null | grep -q -e '--python '; then pip='$(PYTHON) -m pip --python $(BIN)/python'; \
	else $(PYTHON) -m venv .venv && pip='$(BIN)/python -m pip'; fi && \
	echo "Installing Umpire into .venv" && $$pip $(INSTALL) --no-compile --editable .
	@touch $@

# Umpire and the development tools.
$(READY): pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip $(INSTALL) --editable '.[dev]'
	@touch $(RUNNABLE) $@
