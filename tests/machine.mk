# The machine's facts, doctor, the peer rules and case B.

NO_PEER_ACCESS_PROGRAMS := $(BUILD)/tests/no-peer-access-shared $(BUILD)/tests/no-peer-access-static
MACHINE_PROGRAMS := $(BUILD)/tests/machine-shared $(BUILD)/tests/machine-static
TEST_PROGRAMS += $(MACHINE_PROGRAMS) $(NO_PEER_ACCESS_PROGRAMS)

$(NO_PEER_ACCESS_PROGRAMS): $(BUILD)/tests/no-peer-access-%: tests/cases/no_peer_access.c $(SIM_LIBRARIES)
	$(RULES_COMPILE) $(RULES_RUNTIME_$*) -pthread

$(MACHINE_PROGRAMS): $(BUILD)/tests/machine-%: $(wildcard tests/programs/machine/*.c) $(RULES_SCENARIO) $(SIM_LIBRARIES)
	$(RULES_COMPILE) $(RULES_RUNTIME_$*) -lcuda -pthread
