# The tests. Each part adds its programs to UNIT_TESTS (cmocka) and TEST_PROGRAMS (run by tests/e2e/).

UNIT_TESTS :=
TEST_PROGRAMS := sim-tests

include tests/programs/programs.mk
include $(sort $(wildcard tests/programs/*/*.mk))
include $(sort $(wildcard $(patsubst %,tests/%/*.mk,bench cases damage fuzz threads tools unit)))
include tests/gpu/gpu.mk

# A second make, because the first has looked for libraries before they were installed.
REMAKE = $(MAKE) --no-print-directory -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

demo_run = LD_LIBRARY_PATH=$(BUILD)/sim P2PTRACE_DIR=$(BUILD)/$1 LD_PRELOAD=$(BUILD)/libp2ptrace.so

.PHONY: demo test test-programs
demo:
	@tests/tools/packages.sh demo
	+@$(REMAKE) all $(BUILD)/tests/peer-enable-static $(CASES_DIR)/peer-enable-fortran
	@echo "Two simulated GPUs say that they can be peers, and then one refuses:"
	@P2PSIM_REFUSE_PEER=1-0 $(call demo_run,demo) $(BUILD)/tests/peer-enable-static || [ $$? -eq 1 ]
	@printf '\n$$ p2ptrace check\n'
	@$(BUILD)/p2ptrace check $(BUILD)/demo; [ $$? -eq 1 ]
	@printf '\nThe C program works, and its Fortran twin fails on a runtime that switches the context:\n'
	@$(call demo_run,demo-c) $(BUILD)/tests/peer-enable-static >/dev/null
	@P2PSIM_SWITCH_CONTEXT=1 $(call demo_run,demo-fortran) $(CASES_DIR)/peer-enable-fortran >/dev/null || [ $$? -eq 1 ]
	@printf '\n$$ p2ptrace diff demo-c demo-fortran\n'
	@$(BUILD)/p2ptrace diff $(BUILD)/demo-c $(BUILD)/demo-fortran; [ $$? -eq 1 ]

test-programs: all $(UNIT_TESTS) $(TEST_PROGRAMS)

test:
	@tests/tools/packages.sh test
	+@$(REMAKE) test-programs
	@if command -v micromamba >/dev/null; then BUILD=$(BUILD) tests/headers/fetch.sh; fi
	@tests/tools/run_tests.sh $(BUILD) $(UNIT_TESTS) $(sort $(wildcard tests/e2e/*.bats))
