# Kills at random moments. `make test` has a few, and `make kills` has KILLS of them.

KILLS ?= 1000
KILLS_SEED ?= 1
TEST_PROGRAMS += $(BUILD)/tests/victim

$(BUILD)/tests/victim: tests/damage/victim.c tests/programs/recorder/scenarios.h $(SIM_LIBRARIES)
	mkdir -p $(@D) && $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -O2 -g -Itests/sim/include $< -o $@ -L$(SIM_DIR) \
		-lcuda -pthread

.PHONY: kills
kills: all $(BUILD)/tests/victim
	tests/damage/kills.py $(BUILD) $(KILLS) $(KILLS_SEED)
