# The environment lives in .venv: from environment.yml if a conda tool is on PATH, or else from pyproject.toml.
# `make CONDA=mamba` picks the tool, and `make CONDA=` none. A CONDA in the environment is ignored, since GitHub's
# runners set it to a folder.
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
PYTHON := .venv/bin/python
READY := .venv/.ready

.PHONY: figures test lint docs benchmark calibration environment

figures: $(READY)
	$(PYTHON) -m snakemake --cores all

# Two workers, each with one BLAS thread, so that they do not fight for the cores.
test: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 $(PYTHON) -m pytest -n 2

lint: $(READY)
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	.venv/bin/lint-imports --no-cache --no-logo
	.venv/bin/snakefmt --check Snakefile workflow examples/Snakefile
	$(PYTHON) -m snakemake --lint

# Copy the generated tables into the README and the manual.
docs: figures
	$(PYTHON) docs/sync.py

benchmark: $(READY)
	$(PYTHON) -m benchmarks

calibration: $(READY)
	$(PYTHON) -m benchmarks.calibration

environment: $(READY)

$(READY): environment.yml pyproject.toml
	rm -rf .venv
ifneq ($(CONDA),)
	"$(CONDA)" env create --yes --prefix "$(CURDIR)/.venv" --file environment.yml
else
	python3 -m venv .venv
	$(PYTHON) -m pip install --editable ".[dev]"
endif
	touch $@
