# The programs of the tests of `p2ptrace export`.

EXPORT_MPI_PROGRAMS := $(BUILD)/tests/export-openmpi $(BUILD)/tests/export-mpich
TEST_PROGRAMS += $(EXPORT_MPI_PROGRAMS) $(BUILD)/tests/export-gpus

$(EXPORT_MPI_PROGRAMS): private RULES_CC = mpicc.$*
$(EXPORT_MPI_PROGRAMS): $(BUILD)/tests/export-%: tests/programs/export/messages.c tests/programs/messages/world.c \
		tests/programs/messages/world.h $(RULES_SCENARIO)
	$(RULES_COMPILE) -O0

$(BUILD)/tests/export-gpus: tests/programs/export/gpus.c $(RULES_SCENARIO) $(SIM_LIBRARIES)
	$(RULES_COMPILE) -O0 -lnccl -lcudart -pthread
