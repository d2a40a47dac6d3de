# The machine's facts, doctor and the peer rules.

MACHINE_PROGRAMS := $(BUILD)/tests/machine-shared $(BUILD)/tests/machine-static
TEST_PROGRAMS += $(MACHINE_PROGRAMS)

$(MACHINE_PROGRAMS): $(BUILD)/tests/machine-%: $(wildcard tests/programs/machine/*.c) $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(LINK_RUNTIME_$*) -lcuda -pthread
