PYTHON ?= python3
BIN := .venv/bin
SEAWEEDFS := $(CURDIR)/.tools/seaweedfs
export PATH := $(PATH):/usr/sbin
# The tests start Python hundreds of times.
unexport PYTHONDONTWRITEBYTECODE
# More workers than cores, since a test of a server spends much of its time waiting.
WORKERS := -n 5 --dist loadgroup
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)
APT_INSTALL := $(SUDO) sh -c 'apt-get update -qq && \
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$$@"' sh

.PHONY: run test test-floors bench lint lock programs seaweedfs word-table

run: .venv/installed
	$(BIN)/pagetext serve $(ARGS)

test:
	@$(MAKE) --no-print-directory -j4 lint programs seaweedfs .venv/compiled
	$(BIN)/pytest -q $(WORKERS) $(ARGS)

# The tests' own tools are as locked. Then each of pagetext's dependencies goes down to the lowest version allowed.
test-floors: $(BIN)/uv programs seaweedfs
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-floors
	$(BIN)/uv pip install -q --python .venv-floors -r requirements.lock -e .
	$(BIN)/uv pip install -q --python .venv-floors --resolution lowest-direct --upgrade -r pyproject.toml
	.venv-floors/bin/pytest -q -p no:anyio $(or $(ARGS),$(WORKERS))

bench: .venv/installed programs seaweedfs
	@[ -d /usr/share/nodejs/react-dom ] || $(APT_INSTALL) node-react node-react-dom
	$(BIN)/python -m bench $(if $(PAGES),"$(PAGES)") $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

lock: $(BIN)/uv
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev -o requirements.lock $(ARGS)

# In an environment of its own, since torch is large.
word-table:
	$(PYTHON) -m venv .venv-word-table
	.venv-word-table/bin/pip install -q --upgrade pip
	.venv-word-table/bin/pip install -q --group word-table -e .
	.venv-word-table/bin/python -m training.word_table $(ARGS)

# Each entry is a command, and the Debian package that has it.
programs:
	@missing=; for entry in nginx:nginx memcached:memcached chromium:chromium chromedriver:chromium-driver \
		chromium-headless-shell:chromium-headless-shell npm:npm ip:iproute2 wrk:wrk newsboat:newsboat epubcheck:epubcheck \
		tesseract:tesseract-ocr; do \
		command -v $${entry%:*} >/dev/null || missing="$$missing $${entry#*:}"; done; \
	[ -z "$$missing" ] || $(APT_INSTALL) $$missing

# Debian has no SeaweedFS. Without it, only the tests that need S3 are skipped, but never under CI.
seaweedfs:
	@command -v weed >/dev/null || [ -x "$(SEAWEEDFS)/bin/weed" ] || \
		micromamba create -y -q -p "$(SEAWEEDFS)" -c conda-forge seaweedfs || \
		{ echo "Cannot set up SeaweedFS, which the S3 tests need: put weed or micromamba on PATH." >&2; [ -z "$$CI" ]; }

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv

.venv/installed: $(BIN)/uv requirements.lock pyproject.toml
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	touch $@

# Writes the bytecode of the tests and the source, or every worker would compile it at once. The run reports any error.
.venv/compiled: .venv/installed
	-@$(BIN)/pytest --collect-only >/dev/null
	@touch $@
