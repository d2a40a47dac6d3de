# The programs of tests/e2e/nccl.bats, on the simulated NCCL.

NCCL_PROGRAMS := $(addprefix $(BUILD)/tests/,nccl-allreduce nccl-scenarios nccl-lookup)
NCCL_SCENARIOS := $(addprefix tests/programs/nccl/,scenarios.c rig.c rig.h) $(SCENARIO_MAIN)
NCCL_LIBS := -lnccl -lcudart
TEST_PROGRAMS += $(NCCL_PROGRAMS) $(BUILD)/tests/nccl-scenarios.so

$(BUILD)/tests/nccl-allreduce: tests/gpu/nccl_allreduce.c $(SIM_LIBRARIES)
$(BUILD)/tests/nccl-scenarios: $(NCCL_SCENARIOS) $(SIM_LIBRARIES)
$(BUILD)/tests/nccl-lookup: tests/programs/nccl/lookup.c
$(BUILD)/tests/nccl-lookup: NCCL_LIBS := -fPIE -pie -ldl
$(BUILD)/tests/nccl-scenarios.so: $(NCCL_SCENARIOS) $(SIM_LIBRARIES)
$(BUILD)/tests/nccl-scenarios.so: NCCL_LIBS += -shared -fPIC

$(NCCL_PROGRAMS) $(BUILD)/tests/nccl-scenarios.so:
	$(COMPILE_PROGRAM) -O0 $(NCCL_LIBS)
