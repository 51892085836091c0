RUN = tools/run.sh
METHOD = analytic

.PHONY: demo test lint build setup

demo: build
	@$(RUN) --offline python tools/demo.py --method "$(METHOD)" $(if $(IMAGES),--images "$(IMAGES)")

test: lint build
	@$(RUN) python tools/cache_backbone.py --for-tests
	@$(RUN) --offline pytest

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# The backbones are fetched here, because the demo and the tests run without a network.
build: setup
	@$(RUN) python -m colcon --log-level error build --base-paths . --event-handlers console_direct- \
		--cmake-args -Wno-dev -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
		-DPython3_EXECUTABLE="$(CURDIR)/.venv/bin/python"
	@$(RUN) python tools/cache_backbone.py

setup:
	@tools/setup.sh
