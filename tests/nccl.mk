# The programs of tests/e2e/nccl.bats, on the simulated NCCL.

NCCL_PROGRAMS := $(addprefix $(BUILD)/tests/,nccl-allreduce nccl-scenarios nccl-lookup)
NCCL_COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -O0 -g -Itests/sim/include $(LDFLAGS) $(filter %.c,$^) -o $@
NCCL_SCENARIOS := $(addprefix tests/programs/nccl/,scenarios.c rig.c rig.h) $(RULES_SCENARIO)
NCCL_LIBS := -L$(SIM_DIR) -lnccl -lcudart
TEST_PROGRAMS += $(NCCL_PROGRAMS) $(BUILD)/tests/nccl-scenarios.so

$(BUILD)/tests/nccl-allreduce: tests/gpu/nccl_allreduce.c $(SIM_LIBRARIES)
$(BUILD)/tests/nccl-scenarios: $(NCCL_SCENARIOS) $(SIM_LIBRARIES)
$(BUILD)/tests/nccl-lookup: tests/programs/nccl/lookup.c
$(BUILD)/tests/nccl-lookup: NCCL_LIBS := -fPIE -pie -ldl
$(BUILD)/tests/nccl-scenarios.so: $(NCCL_SCENARIOS) $(SIM_LIBRARIES)
$(BUILD)/tests/nccl-scenarios.so: NCCL_LIBS += -shared -fPIC

$(NCCL_PROGRAMS) $(BUILD)/tests/nccl-scenarios.so:
	@mkdir -p $(@D)
	$(NCCL_COMPILE) $(NCCL_LIBS)
