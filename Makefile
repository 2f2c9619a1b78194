JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

# $(call configure,FOLDER,CMAKE_OPTIONS) and $(call compile,FOLDER)
configure = cmake -S . -B $(1) -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(2) >/dev/null
compile = cmake --build $(1) --parallel $(JOBS)

.PHONY: all lint clean
all:
	@scripts/need build
	@$(call configure,build)
	@$(call compile,build)

node_modules: package-lock.json
	@scripts/need npm
	@echo "Installing with npm, into node_modules/: the packages in package.json"
	@npm ci --loglevel=error
	@touch $@

# `make lint FILES="a.c b.py"` checks just those, and skips the strict build.
lint: node_modules
	@scripts/need build cmocka lint
	@$(call configure,build/strict,-DOFCAP_STRICT=ON -DOFCAP_TESTS=ON)
	@$(if $(FILES),,$(call compile,build/strict))
	@scripts/lint $(FILES)

clean:
	rm -rf build
