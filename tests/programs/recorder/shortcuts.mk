# The programs of tests/e2e/shortcuts.bats. Each MPI that `make test` covers has its own.

SHORTCUTS := $(BUILD)/tests/shortcuts

$(SHORTCUTS)/%/poll_tool.so: $(addprefix tests/programs/recorder/poll_tool,.c .h)
	$(MPI_COMPILE) -shared -fPIC

$(SHORTCUTS)/%/polls: tests/programs/recorder/shortcuts.c $(SHORTCUTS)/%/poll_tool.so $(SIM_LIBRARIES)
	$(MPI_COMPILE) $(abspath $(@D)/poll_tool.so) -lcuda -pthread

$(SHORTCUTS)/%/fortran-polls: tests/programs/recorder/shortcuts.f90
	$(MPI_FORTRAN)

# Its addresses are the same in every run.
$(SHORTCUTS)/%/both-ways: tests/programs/recorder/both_ways.c $(SIM_LIBRARIES)
	$(MPI_COMPILE) -O2 -no-pie -lcudart

TEST_PROGRAMS += $(foreach mpi,openmpi mpich,$(addprefix $(SHORTCUTS)/$(mpi)/,polls fortran-polls)) \
	$(SHORTCUTS)/mpich/both-ways
