# Each target makes the environment that it needs, in .venv, from the locks in requirements/.
# The locks have wheels for Python 3.11 to 3.14 (to 3.13 on an Intel Mac), and for macOS from 14 on.
FITS := import platform, sys; mac = platform.mac_ver(); newest = 13 if mac[2] == "x86_64" else 14; \
	sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, newest))
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c '$(FITS)' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: run test test-all test-cluster test-floors check lock

run: .venv/run.installed  ## Start the server. Options go in ARGS: make run ARGS="--port 9000"
	@$(BIN)/nearspan networks fetch >/dev/null || true  # Where that fails it says why, and the server does without.
	@exec $(BIN)/nearspan serve $(ARGS)

test: .venv/dev.installed  ## The quick tests, on every core.
	$(PYTEST) -m "not slow" $(ARGS)

test-all: .venv/dev.installed  ## The slow ones too.
	$(PYTEST) $(ARGS)

test-cluster: .venv/dev.installed  ## Needs PostgreSQL and SeaweedFS: see .ci/install-cluster
	$(BIN)/python -m pytest --cluster tests/api tests/storage tests/jobs tests/cluster $(ARGS)

test-floors: .venv/dev.installed  ## On the oldest versions that pyproject.toml allows. It needs what test-cluster does.
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/test-floors .venv/floors $(ARGS)

check: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:  ## Needs uv. The smaller locks take their versions from the largest.
	$(COMPILE) --all-extras --group dev -o requirements/dev.txt $(ARGS)
	$(COMPILE) --extra heic -c requirements/dev.txt -o requirements/run.txt
	$(COMPILE) --extra heic --extra cluster -c requirements/dev.txt -o requirements/cluster.txt

$(BIN)/pip:
	@$(or $(PYTHON),false) -c '$(FITS)' || { echo "nearspan needs Python 3.11 to 3.14 (to 3.13 on an Intel Mac)." \
		"Install one, or name it: make PYTHON=/path/to/python" >&2; exit 1; }
	@case "$$(sw_vers -productVersion 2>/dev/null)" in 1[0-3].*) \
		echo "nearspan needs macOS 14 or later. On this Mac, use the container: docs/deploying.md" >&2; exit 1;; esac
	$(PYTHON) -m venv .venv

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/pip
	@echo "Installing $< into .venv. This takes about a minute, once."
	@$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --requirement $<
	@$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	@touch $@
