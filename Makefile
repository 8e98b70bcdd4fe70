# The front door. Meson builds the C code; the Python package `cnw` does the rest.

PYTHON ?= /usr/bin/python3
VENV := build/venv
RUN := $(VENV)/bin/python -P -m
PIP := $(RUN) pip install --quiet --disable-pip-version-check --no-compile \
	--constraint scripts/python-versions.txt --editable
STEP := @printf '==> %s\n'
# Many containers set PYTHONDONTWRITEBYTECODE, and each command would then compile all it imports.
COMPILE := $(RUN) compileall -qq -j0 -x '/tests?/'
# Each worker has machines of its own, and takes whole files, whose tests share programs.
PYTEST := $(RUN) pytest --numprocesses=2 --dist=loadfile
FUZZ_SECONDS ?= 600
FUZZER := build/meson-fuzz/tests/fuzz/fuzz_firmware -max_len=16384 -artifact_prefix=build/fuzz/
C_FILES = $(shell find $(wildcard benchmarks machine os portals tests) -name '*.[ch]' -o -name '*.cpp')

export PATH := $(CURDIR)/build/bin:$(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: all emulator wheel manual clean system test-tools slow-test-tools media-tools
.PHONY: compare matrix matrix-full conformance agreement launch-benchmark ethernet-benchmark
.PHONY: spack unspack report dashboard jupyter guard
.PHONY: test test-all unit-tests fuzz fuzz-briefly fuzzer lint format
.DELETE_ON_ERROR:
.NOTPARALLEL:

all: build/meson/build.ninja
	$(STEP) 'Building'
	@ninja -C build/meson
	@meson install -C build/meson --no-rebuild --only-changed --quiet
	@$(COMPILE) harness
	@build/bin/cnw setup --wall-only

emulator: all
	@build/bin/cnw setup >/dev/null

# Without the emulator, the comparison says so and goes by the wall clock.
compare: all
	@build/bin/cnw survey

conformance: all
	@build/bin/cnw conformance

# REQUIRE=osu,ior fails, and does not skip, the checks of programs that the site lacks.
matrix: all
	@build/bin/cnw matrix --require '$(REQUIRE)'

matrix-full: all
	@build/bin/cnw matrix --full --require '$(REQUIRE)'

# Our pallas against the site's IMB-MPI1.
agreement: all
	@$(RUN) cnw.agreement

# With the `spack` on PATH, or SPACK=its path. The checks then run its builds, until `make unspack`.
spack: all
	@$(RUN) cnw.spack.install

unspack:
	rm -f build/spack/installed.json

launch-benchmark: all
	@$(RUN) cnw.launch_benchmark

# It needs root, for a network of its own.
ethernet-benchmark: all test-tools
	@$(VENV)/bin/python tests/measure_ethernet.py

report: all
	@build/bin/cnw report

# The manual pages are kept in the repository, and a test holds them to the commands.
manual: all
	@$(VENV)/bin/python scripts/manual_pages.py

wheel: $(VENV)/.installed
	@$(RUN) pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build/wheel .
	@ls build/wheel/*.whl

dashboard: all
	@build/bin/cnw dashboard

# The notebooks are plain Python files, which jupytext opens.
jupyter: all
	@$(PIP) '.[jupyter]'
	@$(RUN) jupyterlab notebooks

# After a change that is meant to move its figures: make guard GUARD=--accept
guard: emulator
	@$(RUN) cnw.history.guard $(GUARD)

test: lint unit-tests fuzz-briefly emulator
	$(STEP) 'Testing the harness and real nodes'
	@$(PYTEST) -m 'not slow'

test-all: slow-test-tools lint unit-tests fuzz-briefly emulator
	$(STEP) 'Testing the harness and real nodes, slow tests included'
	@$(PYTEST)

unit-tests: build/meson-unit/build.ninja
	$(STEP) 'Running the C unit tests under ASan and UBSan'
	@meson test -C build/meson-unit --print-errorlogs

fuzzer: build/meson-fuzz/build.ninja
	@ninja -C build/meson-fuzz --quiet tests/fuzz/fuzz_firmware
	@mkdir -p build/fuzz/corpus

fuzz: fuzzer
	$(STEP) 'Fuzzing the firmware for $(FUZZ_SECONDS) s'
	@$(FUZZER) -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1 build/fuzz/corpus

# The same inputs every time: no corpus, and no hints from comparisons, which hold random addresses.
fuzz-briefly: fuzzer
	$(STEP) 'Fuzzing the firmware briefly'
	@$(FUZZER) -seed=1 -runs=12000 -use_cmp=0 -use_memmem=0 2>build/fuzz/brief.log || \
		{ tail -n 80 build/fuzz/brief.log; exit 1; }
	@grep DONE build/fuzz/brief.log

lint: test-tools all build/meson-unit/build.ninja build/meson-fuzz/build.ninja
	$(STEP) 'Checking format, lint and types'
	@clang-format-19 --dry-run --Werror $(C_FILES)
	@$(RUN) ruff format --check --quiet
	@$(RUN) ruff check --quiet
	@$(RUN) mypy
	@ninja -C build/meson-unit --quiet
	@$(VENV)/bin/python scripts/tidy.py

format: $(VENV)/.installed | test-tools
	@clang-format-19 -i $(C_FILES)
	@$(RUN) ruff check --quiet --fix-only
	@$(RUN) ruff format --quiet

clean:
	rm -rf build .hypothesis .mypy_cache .pytest_cache .ruff_cache

system:
	@scripts/check-system scripts/debian-packages.txt

test-tools:
	@scripts/check-system scripts/debian-packages.txt scripts/debian-packages-test.txt

media-tools:
	@scripts/check-system scripts/debian-packages-media.txt

slow-test-tools: media-tools $(VENV)/.installed
	@scripts/check-system scripts/debian-packages-test-all.txt
	@$(PIP) '.[browser]'

$(VENV)/.installed: pyproject.toml scripts/python-versions.txt | system
	$(STEP) 'Installing Python packages into $(VENV)'
	@$(PYTHON) -m venv $(VENV)
	@$(PIP) '.[develop]'
	@$(COMPILE) $(VENV)/lib || true
	@mkdir -p build/bin
	@ln -sf ../venv/bin/cnw build/bin/cnw
	@ln -sf ../venv/bin/cnw-reframe build/bin/reframe
	@touch $@

build/mpi/.installed: harness/cnw/mpi_tree.py | $(VENV)/.installed
	$(STEP) 'Installing MPICH into build/mpi'
	@$(RUN) cnw.mpi_tree
	@touch $@

build/meson/build.ninja: | build/mpi/.installed
	$(STEP) 'Configuring'
	@meson setup build/meson --prefix "$$PWD/build"

build/meson-unit/build.ninja: | test-tools build/mpi/.installed
	@meson setup build/meson-unit --prefix "$$PWD/build" \
		-Dunit_tests=true -Db_sanitize=address,undefined -Doptimization=1

build/meson-fuzz/build.ninja: | test-tools build/mpi/.installed
	@CC=clang-19 meson setup build/meson-fuzz --prefix "$$PWD/build" \
		-Dunit_tests=true -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1
