# The programs of tests/e2e/rules_placement.bats and rules_setup.bats.

NODE_NAME_LIBRARY := $(BUILD)/tests/libnode-name.so

$(NODE_NAME_LIBRARY): tests/programs/setup/node_name.c
	$(COMPILE_PROGRAM) -shared -fPIC

SETUP_PROGRAMS := $(BUILD)/tests/setup-shared $(BUILD)/tests/setup-static
SETUP_RANKS_PROGRAMS := $(BUILD)/tests/setup-ranks-shared $(BUILD)/tests/setup-ranks-static
CRAY_MPI_LIBRARY := $(BUILD)/tests/libmpi_cray-stand-in.so
SETUP_STEPS := tests/programs/setup/steps.c tests/programs/setup/steps.h $(SCENARIO_MAIN) $(SIM_LIBRARIES)
TEST_PROGRAMS += $(SETUP_PROGRAMS) $(SETUP_RANKS_PROGRAMS) $(CRAY_MPI_LIBRARY)

$(SETUP_PROGRAMS): $(BUILD)/tests/setup-%: $(addprefix tests/programs/setup/,startup.c contexts.c arrays.c) $(SETUP_STEPS)
	$(COMPILE_PROGRAM) $(LINK_RUNTIME_$*) -lcuda -pthread

$(SETUP_RANKS_PROGRAMS) $(CRAY_MPI_LIBRARY): private PROGRAM_CC = mpicc.mpich
$(SETUP_RANKS_PROGRAMS): $(BUILD)/tests/setup-ranks-%: tests/programs/setup/ranks.c $(SETUP_STEPS)
	$(COMPILE_PROGRAM) -lnccl $(LINK_RUNTIME_$*) -pthread

$(CRAY_MPI_LIBRARY): tests/programs/setup/cray_mpi.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -shared -fPIC -lcudart
