PYTHON ?= python3
VENV ?= .venv
FUZZ_SECONDS ?= 180
BIN := $(VENV)/bin
LOOPS := src/fourfold/_kernels/_loops.pyx
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# Many tests start the command line, which would otherwise be compiled anew each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-numpy lint browser bench asan mutate docs surface fuzz test-lowest \
	release-check check-firefox check-jupyter

demo: $(VENV)/.installed
	$(BIN)/fourfold report examples/breast_cancer.csv --cost-fn 10

test: $(VENV)/.installed-dev browser
	$(BIN)/python -m pytest -n auto -m "not slow"

# Spark's tests need Java 17, and skip unless CI=true or FOURFOLD_SPARK=1.
test-slow: $(VENV)/.installed-dev browser
	$(BIN)/python -m pytest -n auto -m slow

# The tests of the kernels and of the packages that compute with them, and the verification, which
# takes every option from input to report.
KERNEL_TESTS := $(addprefix tests/,kernels columns tables metrics intervals compat verification)

test-numpy: $(VENV)/.installed-dev browser
	FOURFOLD_KERNELS=numpy $(BIN)/python -m pytest -n auto -m "not slow" $(KERNEL_TESTS)

asan: $(VENV)/.installed-dev
	PYTHON=$(BIN)/python bash .ci/asan

# The inputs that a fuzzer failed on are left in build/fuzz.
fuzz: $(VENV)/.installed-fuzz
	rm -f build/fuzz/*/fault-*
	for target in files conditions tables decisions; do \
		$(BIN)/python fuzz/run.py $$target -max_total_time=$(FUZZ_SECONDS) || exit; done
	! ls build/fuzz/*/fault-* 2>/dev/null

test-lowest:
	PYTHON=$(PYTHON) bash .ci/lowest

release-check:
	PYTHON=$(PYTHON) bash .ci/release-check

check-firefox check-jupyter: check-%: $(VENV)/.installed-checks
	$(BIN)/python checks/in_$*.py

mutate: $(VENV)/.installed-mutate
	$(BIN)/python mutation/run.py $(if $(MUTANTS),'$(MUTANTS)')

bench: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/speed.py

docs: $(VENV)/.installed
	$(BIN)/fourfold metrics --format markdown > docs/metrics.md
	$(BIN)/python docs/reference.py > docs/api.md

surface: $(VENV)/.installed-dev
	$(BIN)/python tests/surface.py > tests/surface.txt

lint: $(VENV)/.installed-dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports
	npx --no-install tsc
	npx --no-install biome ci --colors=off

# Without a browser the page's tests skip and say so, so a failed download is not an error.
browser: $(VENV)/.installed-dev
	@test -n "$$FOURFOLD_CHROMIUM" || command -v chromium >/dev/null \
		|| command -v chromium-browser >/dev/null \
		|| $(BIN)/python -m playwright install chromium >/dev/null 2>&1 || true

node_modules/.installed: package.json
	npm install --no-audit --no-fund --silent
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml $(LOOPS) | $(BIN)/python
	$(PIP) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements-dev.txt $(LOOPS) | $(BIN)/python
	$(PIP) --editable . --requirement requirements-dev.txt
	touch $@ $(VENV)/.installed

$(VENV)/.installed-fuzz: $(VENV)/.installed-dev fuzz/requirements.txt
	$(PIP) --requirement fuzz/requirements.txt
	touch $@

$(VENV)/.installed-checks: $(VENV)/.installed-dev checks/requirements.txt
	$(PIP) --requirement checks/requirements.txt
	touch $@

$(VENV)/.installed-bench: $(VENV)/.installed-dev benchmarks/requirements.txt
	$(PIP) --requirement benchmarks/requirements.txt
	touch $@

$(VENV)/.installed-mutate: $(VENV)/.installed-dev mutation/requirements.txt
	$(PIP) --requirement mutation/requirements.txt
	touch $@
