PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-spark lint docs bench compiled

demo: compiled
	$(BIN)/fecli auto sample_data/houses.csv -t price --effort quick --into build/demo -v
	cat build/demo/pipeline.yaml
	$(BIN)/fecli apply sample_data/houses.csv --recipe build/demo/recipe.json --predict --explain 1 \
		-c id,price --precision 0 -o build/demo/priced.csv
	head -n 4 build/demo/priced.csv
	@echo "Open build/demo/report.html for the charts."

test: compiled
	$(BIN)/pytest -q -n auto
	@test -n "$$FECLI_TEST_POSTGRES" || echo "The PostgreSQL cases were skipped, as there is no \
	server. To run them: .ci/with-postgres make test"

# The exported queries on Spark in local mode, which needs Java 17.
test-spark: compiled
	$(BIN)/uv pip install -q -p .venv -e '.[spark]'
	FECLI_TEST_SPARK=1 $(BIN)/pytest -q tests/export tests/contract/test_sql.py

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/ready
	$(BIN)/python docs/generate.py

bench: compiled
	$(BIN)/uv pip install -q -p .venv --compile-bytecode -e '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

# Where Python may not write bytecode, every start of an editable install would compile it anew.
compiled: .venv/ready
	$(BIN)/python -m compileall -q fecli

.venv/ready: pyproject.toml
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install -q uv)
	$(BIN)/uv pip install -q -p .venv --compile-bytecode -e '.[dev]'
	touch $@
