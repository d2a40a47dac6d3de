# The programs of the tests of `p2ptrace export`.

EXPORT_MPI_PROGRAMS := $(BUILD)/tests/export-openmpi $(BUILD)/tests/export-mpich
TEST_PROGRAMS += $(EXPORT_MPI_PROGRAMS) $(BUILD)/tests/export-gpus

$(EXPORT_MPI_PROGRAMS): private PROGRAM_CC = mpicc.$*
$(EXPORT_MPI_PROGRAMS): $(BUILD)/tests/export-%: tests/programs/export/messages.c tests/programs/messages/world.c \
		tests/programs/messages/world.h $(SCENARIO_MAIN)
	$(COMPILE_PROGRAM) -O0

$(BUILD)/tests/export-gpus: tests/programs/export/gpus.c $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -O0 -lnccl -lcudart -pthread
