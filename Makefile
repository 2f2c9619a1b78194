# `make help` lists the targets. Each installs what it lacks; scripts/packages.txt has the list.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 60
# With STRICT=ON the tests run on the linters' strict build, which spares CI a compile.
STRICT ?= OFF
export STRICT_BUILD = $(if $(filter ON,$(STRICT)),build,build/strict)
ALREADY_BUILT = $(if $(filter ON,$(STRICT)),-o build-strict)
TARGET = $(DESTDIR)$(PREFIX)
# The manual, and all that it links to.
DOCUMENTS = LICENSE README.md CONTRIBUTING.md docs $(wildcard examples/*/*.*)
MAKEFLAGS += --no-print-directory
export PATH := $(PATH):$(CURDIR)/build/tools/bin
export CMAKE_GENERATOR ?= Ninja

# $(call configure,FOLDER,CMAKE_OPTIONS) and $(call compile,FOLDER,CMAKE_OPTIONS)
configure = cmake -S . -B $(1) --no-warn-unused-cli -DCMAKE_RULE_MESSAGES=OFF \
	-DCMAKE_TARGET_MESSAGES=OFF $(2) >/dev/null
compile = MAKEFLAGS=--no-print-directory cmake --build $(1) --parallel $(JOBS) \
	$(2) $$(test -f $(1)/build.ninja && echo -- --quiet)
# $(call behind,TARGETS,NICENESS,MAKE_ARGUMENTS) makes the targets at a lower priority while the
# other make runs.
behind = $(if $(1),nice -n $(2) $(MAKE) $(1),true) >build/behind-$(2).log 2>&1 & \
	$(MAKE) $(3); front=$$?; wait $$!; back=$$?; cat build/behind-$(2).log; \
	exit $$((front ? front : back))

PYTHON_TOOL = PYTHONPATH=tests scripts/python -m
# Tests spend much of their time waiting on sockets, so there are more workers than cores.
PYTEST = scripts/python -m pytest -q -n $$((2 * $(JOBS) + 1)) --dist loadfile
CTEST = ctest --output-on-failure --no-tests=error --parallel $(JOBS) --test-dir
ASAN_AND_UBSAN = address,undefined
WITH_FUZZER = $(ASAN_AND_UBSAN),fuzzer-no-link
PROOF_SUITES = tests/transparency tests/fidelity tests/redaction
# These spend their time in other programs, or build their own ofcap, so a sanitizer would show
# little that is new.
UNSANITISED_SUITES = tests/examples tests/install tests/manual tests/mutation tests/real \
	tests/shapes/test_openapi.py
# What `make test` runs on the ordinary build: the live path, and whatever a sanitizer leaves out.
ORDINARY_SUITES = tests/transparency $(UNSANITISED_SUITES) tests/page \
	$(shell grep -l SANITISED tests/*/test_*.py)
THREAD_SUITES = tests/transparency tests/fidelity $(shell grep -l mark.threads tests/*/test_*.py)

# Each step already uses every core, and two must not install at once.
.NOTPARALLEL:
.PHONY: all quick test test-built test-tools test-release test-asan test-tsan verify mutants lint
.PHONY: build-release build-asan build-tsan build-strict
.PHONY: demo bench fuzz docs install uninstall package clean help

all: ## Build build/ofcap
	@scripts/need build
	@echo "Building build/ofcap"
	@$(call configure,build,$(if $(filter ON,$(STRICT)),-DOFCAP_STRICT=ON))
	@$(call compile,build,--target ofcap)

demo: ## Record the example service, extract, and catch a regression in its rewrite
	@scripts/need build python node
	@$(MAKE) all
	@scripts/demo

# The compiler works while the tests' tools are fetched. Tests leave the cores idle while they wait,
# so other work runs behind them: the sanitizers' builds, and behind those what ALONGSIDE names.
test: ## Every test, also under sanitizers, and the proof
	@scripts/need build cmocka ccache
	@$(MAKE) build-release & $(MAKE) test-tools; tools=$$?; wait $$! && exit $$tools
	@$(call behind,$(if $(ALONGSIDE),$(ALREADY_BUILT) $(ALONGSIDE)),19,test-built)

# The strict build has no link-time optimisation, which would redo the whole program after each edit.
quick: ## Build what changed and run some tests: ONLY="tests/fidelity -k surplus"
	$(if $(ONLY),,$(error Say which tests, as in: make quick ONLY=tests/fidelity))
	@scripts/need build cmocka ccache pytest
	@$(call configure,$(STRICT_BUILD),-DOFCAP_STRICT=ON -DOFCAP_TESTS=ON)
	@$(call compile,$(STRICT_BUILD),--target ofcap)
	OFCAP=$(STRICT_BUILD)/ofcap scripts/python -m pytest -q $(ONLY)

test-built:
	@$(call behind,build-asan build-tsan,10,\
		-o test-tools -o build-release SUITES="$(ORDINARY_SUITES)" test-release mutants)
	@$(MAKE) -o test-tools test-tsan test-asan

# The linters are installed here too, since two installations cannot run at once.
test-tools:
	@scripts/need build cmocka pytest npm peers $(ALONGSIDE)
	@scripts/need --if-available browser package $(OPTIONAL_TOOLS)
	@$(MAKE) -s node_modules
	@scripts/need-duckdb

build-release:
	@$(call configure,build,-DOFCAP_TESTS=ON -DOFCAP_STRICT=$(STRICT))
	@$(call compile,build)

build-asan:
	@$(call configure,build/asan,-DOFCAP_TESTS=ON -DOFCAP_SANITIZE=$(ASAN_AND_UBSAN) \
		-DOFCAP_TRAP=$(STRICT))
	@$(call compile,build/asan)

build-tsan:
	@$(call configure,build/tsan,-DOFCAP_SANITIZE=thread)
	@$(call compile,build/tsan)

test-release: test-tools build-release ## cmocka and pytest against the ordinary build
	$(CTEST) build
	$(PYTEST) $(SUITES)

test-asan: test-tools build-asan ## The same under AddressSanitizer and UBSan, with leak checks
	scripts/sanitised build/asan $(CTEST) build/asan
	scripts/sanitised build/asan $(PYTEST) $(UNSANITISED_SUITES:%=--ignore=%)

# The largest body adds time there, and no thread.
test-tsan: test-tools build-tsan ## The threads of record, extract and check under ThreadSanitizer
	scripts/sanitised build/tsan $(PYTEST) $(THREAD_SUITES) \
		-k '(transparency or fidelity or threads) and not 20971520'

verify: all ## The proof: transparency, fidelity, redaction and the mutants
	@scripts/need pytest node
	$(PYTEST) $(PROOF_SUITES)
	@$(MAKE) mutants

mutants: ## The mutants alone; ONLY=AREA or ONLY='"a name"' picks some
	@scripts/need build pytest node
	$(PYTHON_TOOL) mutation $(ONLY)

build-strict:
	@scripts/need build cmocka lint
	@$(call configure,$(STRICT_BUILD),-DOFCAP_STRICT=ON -DOFCAP_TESTS=ON)
	@$(if $(FILES),,$(call compile,$(STRICT_BUILD)))

lint: node_modules build-strict ## Formatter, linters, type checks and a strict build; FILES="a.c b.py" picks some
	@scripts/lint $(FILES)

fuzz: ## Run each fuzz target for FUZZ_SECONDS; ONLY="http values" picks some
	@scripts/need build cmocka fuzz
	@CC=clang $(call configure,build/fuzz,-DOFCAP_TESTS=ON -DOFCAP_SANITIZE=$(WITH_FUZZER))
	@$(call compile,build/fuzz,--target fuzzers)
	@scripts/fuzz $(FUZZ_SECONDS) $(ONLY)

bench: all ## Measure beside HAProxy, tshark and curl; BENCH="extract --rounds 9" picks rows
	@scripts/need python node bench
	@scripts/python -m bench $(BENCH)

docs: all ## Write docs/commands.md again, from the text of --help
	build/ofcap manual --format markdown >docs/commands.md

install: all ## Install under PREFIX (/usr/local), within DESTDIR if that is set
	install -D -m 755 build/ofcap "$(TARGET)/bin/ofcap"
	umask 022 && build/ofcap manual --into "$(TARGET)/share"
	install -d "$(TARGET)/share/doc/ofcap"
	umask 022 && cp -R --no-preserve=mode --parents $(DOCUMENTS) "$(TARGET)/share/doc/ofcap"

uninstall: ## Remove what install put there
	cd "$(TARGET)" && rm -rf bin/ofcap share/doc/ofcap share/man/man1/ofcap.1 \
		share/man/man1/ofcap-*.1 share/bash-completion/completions/ofcap \
		share/zsh/site-functions/_ofcap share/fish/vendor_completions.d/ofcap.fish

package: all ## Build a .deb in build/
	@scripts/need package
	@scripts/package

node_modules: package-lock.json
	@scripts/need npm
	@echo "Installing with npm, into node_modules/: the packages in package.json"
	@npm ci --loglevel=error
	@touch $@

clean: ## Remove build/
	rm -rf build

help: ## This list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile
