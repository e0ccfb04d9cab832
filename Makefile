PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-slow lint platforms benchmark

demo: $(READY)
	$(BIN)/camo sweep demo --regimes naive --out runs/demo
	$(BIN)/camo audit runs/demo/naive/model --name demo-model --data demo --guard

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile -m "not slow"

test-slow: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Resolves the dependencies for Windows and macOS from wheels alone, bar iopath, which is plain Python.
# `pip download --platform` can't: it reads environment markers for this machine, and so asks for torch's Linux parts.
platforms: $(READY)
	$(BIN)/python -c "import importlib.metadata as m; print(*m.requires('camo-datasets'), sep='\n')" >.venv/requires.txt
	for platform in windows aarch64-apple-darwin; do \
	  MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile -q --system-certs --python $(BIN)/python -c constraints.txt \
	    --python-platform $$platform --only-binary :all: --no-binary iopath .venv/requires.txt >/dev/null || exit 1; \
	done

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
