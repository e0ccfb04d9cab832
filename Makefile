PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint benchmark

demo: $(READY)
	$(BIN)/camo sweep demo

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# yake is AGPL, so it is installed only to be timed.
benchmark: $(READY)
	$(BIN)/pip install -q -c constraints.txt yake==0.4.8
	$(BIN)/python -m benchmarks

# pyleetspeak's own pins can't be met, and its technique classes don't need them.
$(READY): constraints.txt setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	$(BIN)/pip install -q -c constraints.txt --no-deps pyleetspeak
	touch $@
