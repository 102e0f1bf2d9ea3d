PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench

demo: .venv/ready
	$(BIN)/fecli run configs/intrusion.yaml --into build/demo -v

test: .venv/ready
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/ready
	$(BIN)/python docs/generate.py

bench: .venv/ready
	$(BIN)/uv pip install -q -p .venv --compile-bytecode -e '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

.venv/ready: pyproject.toml
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install -q uv)
	$(BIN)/uv pip install -q -p .venv --compile-bytecode -e '.[dev]'
	touch $@
