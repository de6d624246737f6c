PYTHON ?= python3
BIN := .venv/bin
LINTED := _build/linted
# `make book RUNS=5` caps the runs of every experiment.
export PDP_RUNS := $(RUNS)
export PDP_CACHE ?= $(CURDIR)/.pdp-cache

.PHONY: book test lint test-site test-notebooks replicate bench lab lock

CHECK_VERSION := import sys; sys.version_info >= (3, 11) or sys.exit( \
  "pdplib needs Python 3.11 or later, not %d.%d. Choose one, as in: make PYTHON=python3.12" \
  % sys.version_info[:2])

# Until an install has succeeded, each try starts afresh: the last may have used another Python.
.venv/installed: pyproject.toml constraints.txt
	@test -e $@ || $(PYTHON) -c '$(CHECK_VERSION)'
	test -e $@ || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[book,test,dask]"
	touch $@

# Without -W a failed cell would pass, and without --all so would a second build.
book: .venv/installed
	TQDM_DISABLE=1 $(BIN)/jupyter-book build . -W --keep-going --all

test: lint
	$(BIN)/pytest -q -n 2

# ruff does not read Markdown, so each chapter goes through it as a notebook.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check pdplib tests benchmarks chapters/_ext
	rm -rf $(LINTED)
	mkdir -p $(LINTED)
	cp $$(grep -l '^kernelspec' chapters/*.md) $(LINTED)
	$(BIN)/jupytext --quiet --to ipynb $(LINTED)/*.md
	$(BIN)/ruff check $(LINTED)/*.ipynb
	$(BIN)/mypy

# Checks the book that `make book` left in _build, with the chromium on PATH.
test-site: .venv/installed
	$(BIN)/pytest -q tests/site

# Runs that book's notebooks as a reader would: in a new environment, and with other settings.
test-notebooks: .venv/installed
	$(BIN)/pytest -q tests/notebooks

replicate: .venv/installed
	$(BIN)/pytest -q -s tests/replication

bench: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e ".[bench]"
	$(BIN)/python -m benchmarks $(JOBS)

# A notebook that is already there is left as it is.
lab: .venv/installed
	PYTHONPATH=chapters/_ext $(BIN)/python -m plain_notebooks . notebooks
	$(BIN)/jupyter lab notebooks $(LAB_OPTIONS)

lock:
	uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --all-extras \
	  --no-emit-index-url --no-annotate --no-header -o constraints.txt
