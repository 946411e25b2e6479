PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: demo test lint benchmarks lock clean

demo: .venv/.base
	$(BIN)/fluxwatch demo

# A process for each core; the tests of threads ask for their own.
test: .venv/.development
	NUMBA_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(TESTS)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.development
	$(BIN)/python -m benchmarks

# Needs uv. Keeps the present pins where it can; delete the file to take the newest releases.
lock:
	uv pip compile --quiet --python-platform linux --python-version 3.14 --all-extras --no-annotate \
		--custom-compile-command "make lock" --output-file requirements.lock pyproject.toml

# Also forgets the compiled kernels.
clean:
	find fluxwatch -name __pycache__ -prune -exec rm -r {} +

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.development: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) ".[ecmwf,geotiff,s3,sftp,test,lint,peers]"
	touch $@ .venv/.base
