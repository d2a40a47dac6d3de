# The programs of tests/e2e/shortcuts.bats. Each MPI that `make test` covers has its own.

SHORTCUTS := $(BUILD)/tests/shortcuts

$(SHORTCUTS)/%/poll_tool.so: $(addprefix tests/programs/recorder/poll_tool,.c .h)
	$(MPI_COMPILE) -shared -fPIC

$(SHORTCUTS)/%/polls: tests/programs/recorder/shortcuts.c $(SHORTCUTS)/%/poll_tool.so $(SIM_LIBRARIES)
	$(MPI_COMPILE) -Itests/sim/include $(abspath $(@D)/poll_tool.so) -L$(SIM_DIR) -lcuda -pthread

TEST_PROGRAMS += $(SHORTCUTS)/openmpi/polls $(SHORTCUTS)/mpich/polls
