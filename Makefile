PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
LOWEST := build/lowest
INSTALL_LOWEST := $(BIN)/uv pip install --quiet --no-cache --python $(LOWEST) --constraint $(LOWEST)/floors.txt

.PHONY: demo setup setup-all test test-slow test-lowest lint bench docs pins

demo: setup
	$(BIN)/snakemake --cores $(CORES)

setup: .venv/installed

setup-all: .venv/installed-all

test: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: setup-all
	$(BIN)/pytest -m slow --numprocesses 2 --dist loadfile

# The quick tests, which run the workflow too, on the oldest declared versions. PyTorch's is left out: it takes 5 GB.
# So is the comparison with config/schema.json, whose text follows pydantic's version.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -m 'not slow or lowest' --numprocesses 2 --dist loadfile \
		--deselect tests/config/test_load.py::test_the_reference_and_the_schema_follow_the_model

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

bench: setup-all
	$(BIN)/python -m benchmarks

docs: setup
	$(BIN)/python -m vidence.config.reference docs/config.md config/schema.json

pins: .venv/installed-pins
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate --quiet \
		| grep -Ev '^(nvidia-|cuda-|triton)' > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Vidence needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[test]'
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-lint: .venv/installed
	$(INSTALL) --editable '.[lint]'
	touch $@

.venv/installed-pins: .venv/installed
	$(INSTALL) --editable '.[pins]'
	touch $@

# cyvlfeat needs a C compiler and VLFeat's headers (Debian: libvlfeat-dev), and does not declare what it builds with.
.venv/installed-all: .venv/installed
	$(INSTALL) cython setuptools wheel
	$(INSTALL) --no-build-isolation cyvlfeat
	$(INSTALL) --editable '.[reference,peers,encoders,browser]'
	touch $@

$(LOWEST)/installed: .venv/installed-pins
	$(PYTHON) -m venv --clear --without-pip $(LOWEST)
	$(BIN)/uv pip compile pyproject.toml --extra reference --resolution lowest-direct --python $(LOWEST) --quiet \
		> $(LOWEST)/floors.txt
	$(INSTALL_LOWEST) --editable '.[test]' cython setuptools wheel liblinear-official libsvm-official
	$(INSTALL_LOWEST) --no-build-isolation cyvlfeat
	touch $@
