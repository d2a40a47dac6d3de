# Case A, and the tests of the p2ptrace command.

PEER_ENABLE_PROGRAMS := $(BUILD)/tests/peer-enable-shared $(BUILD)/tests/peer-enable-static
RULES_PROGRAMS := $(BUILD)/tests/rules-shared $(BUILD)/tests/rules-static
RULES_MPI_PROGRAMS := $(BUILD)/tests/rules-openmpi $(BUILD)/tests/rules-mpich
RULES_NCCL_PROGRAM := $(BUILD)/tests/rules-nccl
RULES_VENDOR_LIBRARY := $(BUILD)/tests/libcublas-stand-in.so
ANALYZE_UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/analyze_*.c))

TEST_PROGRAMS += $(PEER_ENABLE_PROGRAMS) $(RULES_PROGRAMS) $(RULES_MPI_PROGRAMS) $(RULES_NCCL_PROGRAM)
UNIT_TESTS += $(ANALYZE_UNIT_TESTS)

# Not CFLAGS: the tests need these programs' lines, and a sanitizer would object to being preloaded second.
RULES_COMPILE = mkdir -p $(@D) && $(RULES_CC) $(LANGUAGE) $(WARNINGS) $(WERROR) -O1 -g -Itests/sim/include \
	$(filter %.c,$^) -o $@ -L$(SIM_DIR)
RULES_CC = $(CC)
RULES_RUNTIME_shared := -lcudart
RULES_RUNTIME_static := -lcudart_static -ldl
MPI_BINDING := tests/programs/mpi/binding.inc
RULES_SCENARIO := tests/programs/rules/scenario.c tests/programs/rules/scenario.h

$(PEER_ENABLE_PROGRAMS): $(BUILD)/tests/peer-enable-%: tests/cases/peer_enable.c $(SIM_LIBRARIES)
	$(RULES_COMPILE) $(RULES_RUNTIME_$*) -pthread

$(RULES_VENDOR_LIBRARY): tests/programs/rules/library.c tests/programs/rules/library.h $(SIM_LIBRARIES)
	$(RULES_COMPILE) -shared -fPIC -Wl,-soname,$(@F) -lcuda

$(RULES_PROGRAMS): $(BUILD)/tests/rules-%: tests/programs/rules/peers.c tests/programs/rules/failures.c \
		$(RULES_SCENARIO) $(RULES_VENDOR_LIBRARY) $(SIM_LIBRARIES)
	$(RULES_COMPILE) $(RULES_VENDOR_LIBRARY) -Wl,-rpath,'$$ORIGIN' $(RULES_RUNTIME_$*) -lcuda -pthread

$(RULES_MPI_PROGRAMS): private RULES_CC = mpicc.$*
$(RULES_MPI_PROGRAMS): $(BUILD)/tests/rules-%: tests/programs/rules/ranks.c $(RULES_SCENARIO) $(SIM_LIBRARIES)
	$(RULES_COMPILE) -lcudart

$(RULES_NCCL_PROGRAM): tests/programs/rules/communicators.c $(RULES_SCENARIO) $(SIM_LIBRARIES)
	$(RULES_COMPILE) -lnccl -lcudart

$(BUILD)/obj/tests/unit/analyze_%.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)

$(ANALYZE_UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZE_LIBS) -lcmocka -o $@
