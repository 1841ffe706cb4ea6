PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test faults lint

demo: .venv/installed
	$(BIN)/curvtool demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

faults: .venv/installed-dev
	$(BIN)/pytest tests/test_faults.py -m slow -s

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: setup.py requirements/runtime.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e .
	@$(BIN)/python -c "import cv2" || { echo "OpenCV needs system libraries: apt-get install libgl1 libglib2.0-0"; exit 1; }
	@touch $@

.venv/installed-dev: .venv/installed $(wildcard requirements/*.txt)
	$(BIN)/pip install -e ".[analysis,export,microscopy,dev]"
	@touch $@
