PYTHON_VERSION := $(shell cat .python-version)
PRINT_INTERPRETER := -c 'import sys; sys.version.startswith("$(PYTHON_VERSION).") and print(sys.executable)' 2>/dev/null | grep .
# The first interpreter of that version: on the PATH, or else one that uv finds or downloads.
PYTHON ?= $(or \
  $(shell python$(PYTHON_VERSION) $(PRINT_INTERPRETER) || python3 $(PRINT_INTERPRETER) \
    || { uv python install --quiet --no-bin $(PYTHON_VERSION); uv python find --system $(PYTHON_VERSION); } 2>/dev/null), \
  $(error Bookwheel needs Python $(PYTHON_VERSION): install it, or install uv, which downloads it))
BIN := .venv/bin
PEER_REQUIREMENTS := benchmarks/peers/requirements.txt
CATALOGUES := $(wildcard bookwheel/translations/locale/*/LC_MESSAGES/django.po)

.PHONY: run test install lint bench peers translations

run: install
	$(BIN)/python manage.py up --demo $(ARGS)

test: install
	$(BIN)/pytest --numprocesses=2 $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	BOOKWHEEL_DATA_DIR=$$(mktemp -d) $(BIN)/python manage.py makemigrations --check --dry-run

bench: install peers
	$(BIN)/python -m benchmarks $(ARGS)

translations: install
	$(BIN)/python -m bookwheel.translations.catalogues

install: .venv/installed $(CATALOGUES:.po=.mo)

%.mo: %.po | .venv/installed
	$(BIN)/pybabel --quiet compile --input-file $< --output-file $@

.venv/created: .python-version
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/installed: .venv/created pyproject.toml requirements.txt requirements-dev.txt
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Compares contents, not times, so that several checkouts can link to one environment.
peers:
	cmp -s $(PEER_REQUIREMENTS) .venv-peers/requirements.txt || { \
	  $(PYTHON) -m venv --clear $$(mkdir -p .venv-peers && cd .venv-peers && pwd -P) \
	  && .venv-peers/bin/pip install --quiet --requirement $(PEER_REQUIREMENTS) \
	  && cp $(PEER_REQUIREMENTS) .venv-peers/; }
