RUN = tools/run.sh
PYTEST = OMP_NUM_THREADS=1 $(RUN) --offline pytest
METHOD = analytic
MINUTES = 30
# The extras to install. None stands for all.
EXTRAS =
# Most steps keep only one core busy.
TWO_AT_A_TIME = $(MAKE) --no-print-directory --jobs=2 --output-sync=target

.PHONY: demo console soak check test test-core test-accuracy test-most-of-core test-ros check-bench check-rest lint build nodes backbones setup

ifeq ($(PRESET),)
DEMO = tools/demo.py --method "$(METHOD)"
BACKBONES = --method "$(METHOD)"
TRAIN = $(if $(filter recall%,$(METHOD)),train)
else ifeq ($(PRESET),find)
DEMO = tools/demo_find.py
BACKBONES = --for-finding
else
$(error PRESET must be empty or find, not $(PRESET))
endif

demo:
	@$(MAKE) --no-print-directory --jobs=2 build EXTRAS="cpu demo $(TRAIN)"
	@$(RUN) --offline python $(DEMO) $(if $(IMAGES),--images "$(IMAGES)")

# Not offline, or no browser could reach it.
console:
	@$(MAKE) --no-print-directory --jobs=2 build PRESET=find EXTRAS="console cpu demo"
	@$(RUN) python tools/console.py $(if $(SOURCE),--source "$(SOURCE)") \
		$(if $(ADDRESS),--address "$(ADDRESS)") $(if $(PORT),--port "$(PORT)")

soak: build
	@PYTHONPATH=tools $(RUN) --offline python benchmarks/soak.py --minutes $(MINUTES)

check: setup
	@$(TWO_AT_A_TIME) check-bench check-rest lint

# Without a cache, a test that needs weights but is not marked fails on every machine.
WEIGHTLESS = XDG_CACHE_HOME=/dev/null HF_HOME=/dev/null $(PYTEST) -m "not weights"

check-bench:
	@$(WEIGHTLESS) tests/core/bench

check-rest:
	@$(WEIGHTLESS) tests/core --ignore tests/core/bench

test: setup
	@$(TWO_AT_A_TIME) nodes backbones node_modules BACKBONES=--for-tests
	@$(TWO_AT_A_TIME) test-ros test-most-of-core test-accuracy lint

test-core:
	@$(PYTEST) tests/core

# Apart, so that the core which the nodes' tests leave free takes the longest file.
test-accuracy:
	@$(PYTEST) tests/core/test_accuracy.py

test-most-of-core:
	@$(PYTEST) tests/core --ignore tests/core/test_accuracy.py

test-ros:
	@$(PYTEST) tests/ros

lint: setup node_modules
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-logo
	npm run --silent lint

# The linters of the console's page, and axe-core for its tests.
node_modules: package-lock.json
	@npm ci --silent

build: nodes backbones

# Left to itself, colcon adds a load limit, which a download beside it would reach.
nodes: setup
	@MAKEFLAGS=-j$$(nproc) $(RUN) python -m colcon --log-level error build --base-paths . \
		--event-handlers console_direct- --cmake-args -Wno-dev \
		-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
		-DPython3_EXECUTABLE="$(CURDIR)/.venv/bin/python"

# They are fetched here, because the demo and the tests run without a network.
backbones: setup
	@.venv/bin/python tools/cache_backbone.py $(BACKBONES)

setup:
	@tools/setup.sh $(EXTRAS)
