JOBS ?= $(shell nproc)

.PHONY: all clean
all:
	@cmake -S . -B build >/dev/null
	@cmake --build build --parallel $(JOBS) -- --no-print-directory

clean:
	rm -rf build
