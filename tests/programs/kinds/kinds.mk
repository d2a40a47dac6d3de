# The programs of tests/e2e/kinds.bats.

KINDS_PROGRAMS := $(BUILD)/tests/kinds-shared $(BUILD)/tests/kinds-static
TEST_PROGRAMS += $(KINDS_PROGRAMS)

$(KINDS_PROGRAMS): $(BUILD)/tests/kinds-%: tests/programs/kinds/kinds.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(LINK_RUNTIME_$*) -lcuda -pthread
