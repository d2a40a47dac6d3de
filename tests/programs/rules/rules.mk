# The programs for the rules on peer access and failed calls. Most tests of the command trace them too.

RULES_PROGRAMS := $(BUILD)/tests/rules-shared $(BUILD)/tests/rules-static
RULES_MPI_PROGRAMS := $(BUILD)/tests/rules-openmpi $(BUILD)/tests/rules-mpich
RULES_NCCL_PROGRAM := $(BUILD)/tests/rules-nccl
RULES_VENDOR_LIBRARY := $(BUILD)/tests/libcublas-stand-in.so

TEST_PROGRAMS += $(RULES_PROGRAMS) $(RULES_MPI_PROGRAMS) $(RULES_NCCL_PROGRAM)

$(RULES_VENDOR_LIBRARY): tests/programs/rules/library.c tests/programs/rules/library.h $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -shared -fPIC -Wl,-soname,$(@F) -lcuda

$(RULES_PROGRAMS): $(BUILD)/tests/rules-%: tests/programs/rules/peers.c tests/programs/rules/failures.c \
		$(SCENARIO_MAIN) $(RULES_VENDOR_LIBRARY) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(RULES_VENDOR_LIBRARY) -Wl,-rpath,'$$ORIGIN' $(LINK_RUNTIME_$*) -lcuda -pthread

$(RULES_MPI_PROGRAMS): private PROGRAM_CC = mpicc.$*
$(RULES_MPI_PROGRAMS): $(BUILD)/tests/rules-%: tests/programs/rules/ranks.c $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -lcudart

$(RULES_NCCL_PROGRAM): tests/programs/rules/communicators.c $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -lnccl -lcudart
