# The programs of tests/e2e/rules_placement.bats and rules_setup.bats.

NODE_NAME_LIBRARY := $(BUILD)/tests/libnode-name.so

$(NODE_NAME_LIBRARY): tests/programs/setup/node_name.c
	$(RULES_COMPILE) -shared -fPIC

SETUP_PROGRAMS := $(BUILD)/tests/setup-shared $(BUILD)/tests/setup-static
SETUP_RANKS_PROGRAMS := $(BUILD)/tests/setup-ranks-shared $(BUILD)/tests/setup-ranks-static
CRAY_MPI_LIBRARY := $(BUILD)/tests/libmpi_cray-stand-in.so
SETUP_STEPS := tests/programs/setup/steps.c tests/programs/setup/steps.h $(RULES_SCENARIO) $(SIM_LIBRARIES)
TEST_PROGRAMS += $(SETUP_PROGRAMS) $(SETUP_RANKS_PROGRAMS) $(CRAY_MPI_LIBRARY)

$(SETUP_PROGRAMS): $(BUILD)/tests/setup-%: $(addprefix tests/programs/setup/,startup.c contexts.c arrays.c) $(SETUP_STEPS)
	$(RULES_COMPILE) $(RULES_RUNTIME_$*) -lcuda -pthread

$(SETUP_RANKS_PROGRAMS) $(CRAY_MPI_LIBRARY): private RULES_CC = mpicc.mpich
$(SETUP_RANKS_PROGRAMS): $(BUILD)/tests/setup-ranks-%: tests/programs/setup/ranks.c $(SETUP_STEPS)
	$(RULES_COMPILE) -lnccl $(RULES_RUNTIME_$*) -pthread

$(CRAY_MPI_LIBRARY): tests/programs/setup/cray_mpi.c $(SIM_LIBRARIES)
	$(RULES_COMPILE) -shared -fPIC -lcudart
