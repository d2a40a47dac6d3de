# `make sanitize`: the unit tests and the command under AddressSanitizer and UBSan. `make fuzz` shares the objects.

SANITIZED := $(BUILD)/sanitized
SANITIZE_CC ?= clang
FUZZ_COVERAGE := inline-8bit-counters,pc-table
SANITIZE_FLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all -fsanitize-coverage=$(FUZZ_COVERAGE)
SANITIZED_MAKE = $(REMAKE) BUILD=$(SANITIZED) CC='$(SANITIZE_CC)' CFLAGS='$(SANITIZE_FLAGS)' LTO=
SANITIZED_UNIT_TESTS = $(UNIT_TESTS:$(BUILD)/%=$(SANITIZED)/%)
# A runtime that is linked in would call the library's own dlsym, before that can work.
SANITIZED_UNIT_LDFLAGS = -shared-libsan -Wl,--exclude-libs,ALL,-rpath,$(shell $(SANITIZE_CC) -print-resource-dir)/lib/linux

# Those that give the command the most to do for their time.
SANITIZE_TESTS ?= $(patsubst %,tests/e2e/%.bats,recordings damage untrusted odd_values cli merge show summary symbols \
	check_options diff_cases rules_memory rules_peers)

.PHONY: sanitize
sanitize:
	@tests/tools/packages.sh sanitize
	+@$(REMAKE) test-programs
	+@$(SANITIZED_MAKE) $(SANITIZED)/p2ptrace
	+@$(SANITIZED_MAKE) LDFLAGS='$(SANITIZED_UNIT_LDFLAGS)' $(SANITIZED_UNIT_TESTS)
	@tests/tools/sanitize.sh $(BUILD) $(SANITIZED) $(SANITIZE_TESTS) $(SANITIZED_UNIT_TESTS)
