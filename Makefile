PYTHON ?= python3
BIN = .venv/bin

.PHONY: install demo test lint docs benchmark

install: .venv/with-metamodel

demo: install
	$(BIN)/autonsga tune --problem flowshop:seed=1-10 --test-problem flowshop:seed=11-20 --evaluations 5000 --budget 1000 --out demo-tuning --overwrite

test: .venv/with-test
	$(BIN)/pytest -q -n 2

lint: .venv/with-test .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python -m autonsga.cli.listing > docs/parameters.md

benchmark: .venv/with-benchmark
	$(BIN)/python benchmarks/speed.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
