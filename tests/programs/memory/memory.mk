# The programs of tests/e2e/rules_memory.bats and check_options.bats.

MEMORY_SOURCES := $(addprefix tests/programs/memory/,buffers.c buffers.h errors.c) $(SCENARIO_MAIN)
MEMORY_LIBRARY := $(BUILD)/tests/libcufft-stand-in.so
MEMORY_PROGRAMS := $(BUILD)/tests/memory-shared $(BUILD)/tests/memory-static
TEST_PROGRAMS += $(MEMORY_PROGRAMS) $(BUILD)/tests/memory-mpich

$(MEMORY_LIBRARY): tests/programs/memory/library.c tests/programs/memory/buffers.h $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -shared -fPIC -Wl,-soname,$(@F) -lcuda

$(MEMORY_PROGRAMS): $(BUILD)/tests/memory-%: $(MEMORY_SOURCES) \
		$(addprefix tests/programs/memory/,simulated.c callers.c legacy/upload.c) $(MEMORY_LIBRARY) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(MEMORY_LIBRARY) -Wl,-rpath,'$$ORIGIN' $(LINK_RUNTIME_$*) -lnccl -lcuda -pthread

$(BUILD)/tests/memory-mpich: private PROGRAM_CC = mpicc.mpich
$(BUILD)/tests/memory-mpich: $(filter-out %/errors.c,$(MEMORY_SOURCES)) tests/programs/memory/ranks.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -lcudart -lcuda
