PYTHON ?= python3
BIN := .venv/bin
# `make book RUNS=5` caps the runs of every experiment.
export PDP_RUNS := $(RUNS)
export PDP_CACHE ?= $(CURDIR)/.pdp-cache

.PHONY: book test lint test-site replicate bench lab lock

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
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
	for chapter in $$(grep -l '^kernelspec' chapters/*.md); do \
	  $(BIN)/jupytext --quiet --to ipynb -o - $$chapter | \
	  $(BIN)/ruff check --quiet --stdin-filename $${chapter%.md}.ipynb || exit 1; \
	done
	$(BIN)/mypy

# Checks the book that `make book` left in _build, with the chromium on PATH.
test-site: .venv/installed
	$(BIN)/pytest -q tests/site

replicate: .venv/installed
	$(BIN)/pytest -q -s tests/replication

bench: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e ".[bench]"
	$(BIN)/python -m benchmarks $(JOBS)

# The viewer setting stays inside .venv, so the reader's own JupyterLab is not changed.
lab: export JUPYTERLAB_SETTINGS_DIR := $(CURDIR)/.venv/lab-settings
lab: .venv/installed
	mkdir -p $(JUPYTERLAB_SETTINGS_DIR)/@jupyterlab/docmanager-extension
	echo '{"defaultViewers": {"markdown": "Jupytext Notebook", "myst": "Jupytext Notebook"}}' \
	  > $(JUPYTERLAB_SETTINGS_DIR)/@jupyterlab/docmanager-extension/plugin.jupyterlab-settings
	$(BIN)/jupyter lab chapters $(LAB_OPTIONS)

lock:
	uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --all-extras \
	  --no-emit-index-url --no-annotate --no-header -o constraints.txt
