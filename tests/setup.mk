# Cases C and E, and the programs of tests/e2e/rules_placement.bats and rules_setup.bats.

RANK_TO_GPU_PROGRAMS := $(BUILD)/tests/rank-to-gpu-shared $(BUILD)/tests/rank-to-gpu-static
SHARED_ARRAY_PROGRAMS := $(BUILD)/tests/shared-array-shared $(BUILD)/tests/shared-array-static
NODE_NAME_LIBRARY := $(BUILD)/tests/libnode-name.so
TEST_PROGRAMS += $(RANK_TO_GPU_PROGRAMS) $(SHARED_ARRAY_PROGRAMS)

$(NODE_NAME_LIBRARY): tests/programs/setup/node_name.c
	$(RULES_COMPILE) -shared -fPIC

$(RANK_TO_GPU_PROGRAMS): private RULES_CC = mpicc.mpich
$(RANK_TO_GPU_PROGRAMS): $(BUILD)/tests/rank-to-gpu-%: tests/cases/rank_to_gpu.c $(NODE_NAME_LIBRARY) $(SIM_LIBRARIES)
	$(RULES_COMPILE) $(RULES_RUNTIME_$*) -pthread

$(SHARED_ARRAY_PROGRAMS): $(BUILD)/tests/shared-array-%: tests/cases/shared_array.c $(SIM_LIBRARIES)
	$(RULES_COMPILE) $(RULES_RUNTIME_$*) -fopenmp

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
