PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint kafka bench

demo: .venv/.installed
	$(BIN)/streamer demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

kafka: .venv/.installed-dev
	$(BIN)/python -m tests.support.kafka

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks.compare $(FILE)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q streamer
	$(BIN)/python -m streamer.copies.warm_up
	touch $@

.venv/.installed-dev: EXTRAS = dev,meaning
.venv/.installed-bench: EXTRAS = bench
.venv/.installed-%: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[$(EXTRAS)]'
	touch $@
