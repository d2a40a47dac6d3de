# Cases C and E, and the programs of tests/e2e/rules_setup.bats.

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
