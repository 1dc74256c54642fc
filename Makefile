# Any Python 3 with pip. It installs uv, which finds or fetches the version in .python-version.
PYTHON ?= python3
VENV ?= .venv
PYTHON_VERSION := $(shell cat .python-version)
BIN := $(abspath $(VENV))/bin
UV_DIRECTORY := $(abspath $(VENV))-uv
UV := "$(UV_DIRECTORY)/bin/uv"
INSTALL = $(UV) pip install --quiet --python "$(BIN)/python" --compile-bytecode \
  --constraint constraints.txt --editable

.PHONY: all applications setup test lint docs site bench clean

all: setup
	"$(BIN)/snakemake" --cores 8

applications: $(VENV)/.embeddings
	"$(BIN)/snakemake" --cores 8 applications

setup: $(VENV)/.installed

test: $(VENV)/.dev
	"$(BIN)/pytest" --quiet --numprocesses 2 --dist worksteal

lint: $(VENV)/.dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

# Rewrites the docs' result tables from the shipped scores.
docs: setup
	"$(BIN)/python" -m perf.result_tables

# Builds the docs as HTML in site/. A broken link, or a page that nothing lists, is an error.
site: $(VENV)/.dev
	rm -rf site docs/api
	"$(BIN)/sphinx-build" --quiet --fail-on-warning --conf-dir docs . site

# Measures the speed targets. PARTS picks others, of: targets, tests, rivals, solvers, python,
# commands, features, snakemake, workflow. The last takes longest.
bench: $(VENV)/.dev
	"$(BIN)/python" -m perf $(PARTS)

# Frees the prepared trials, and has the next run start afresh. Data and results stay.
clean:
	rm -rf results/prepared .snakemake

# An environment of another Python version is replaced. The first command runs outside the clone,
# where pyenv would read .python-version and refuse to run without that version.
$(VENV)/.python-$(PYTHON_VERSION):
	cd / && $(PYTHON) -m venv --clear "$(UV_DIRECTORY)"
	"$(UV_DIRECTORY)/bin/pip" install --quiet --constraint constraints.txt uv
	$(UV) venv --quiet --seed --python $(PYTHON_VERSION) $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) "$(VENV)"
	touch "$@"

$(VENV)/.installed: $(VENV)/.python-$(PYTHON_VERSION) pyproject.toml constraints.txt
	$(INSTALL) .
	touch "$@"

$(VENV)/.dev $(VENV)/.embeddings: $(VENV)/.%: $(VENV)/.installed
	$(INSTALL) ".[$*]"
	touch "$@"
