# The programs of the tests of the rules on messages, collectives and requests, and of summary.

MESSAGES_SOURCES := tests/programs/messages
MESSAGES_MPI_PROGRAMS := $(BUILD)/tests/messages-openmpi $(BUILD)/tests/messages-mpich
MESSAGES_FORTRAN_PROGRAMS := $(BUILD)/tests/messages-fortran-openmpi $(BUILD)/tests/messages-fortran-mpich
MESSAGES_GPU_PROGRAMS := $(BUILD)/tests/messages-shared $(BUILD)/tests/messages-static
TEST_PROGRAMS += $(MESSAGES_MPI_PROGRAMS) $(MESSAGES_FORTRAN_PROGRAMS) $(MESSAGES_GPU_PROGRAMS) \
	$(BUILD)/tests/messages-nccl

# One MPI for each way of linking the runtime.
MESSAGES_RUNTIME_openmpi = $(LINK_RUNTIME_shared)
MESSAGES_RUNTIME_mpich = $(LINK_RUNTIME_static)

$(MESSAGES_MPI_PROGRAMS): private PROGRAM_CC = mpicc.$*
$(MESSAGES_MPI_PROGRAMS): $(BUILD)/tests/messages-%: $(addprefix $(MESSAGES_SOURCES)/,world.c world.h collectives.c \
		messages.c buffering.c requests.c nccl_ranks.c) $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -O0 -lnccl $(MESSAGES_RUNTIME_$*) -pthread

$(MESSAGES_FORTRAN_PROGRAMS): $(BUILD)/tests/messages-fortran-%: $(MESSAGES_SOURCES)/mistakes.f90
	$(MPI_FORTRAN) -O0

$(MESSAGES_GPU_PROGRAMS): $(BUILD)/tests/messages-%: $(MESSAGES_SOURCES)/traffic.c $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(LINK_RUNTIME_$*) -pthread

$(BUILD)/tests/messages-nccl: $(MESSAGES_SOURCES)/nccl.c $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -lnccl -lcudart
