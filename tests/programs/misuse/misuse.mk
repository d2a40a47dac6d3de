# The programs of tests/e2e/misuse.bats.

MISUSE := $(BUILD)/tests/misuse
MISUSE_SOURCES := tests/programs/misuse
MISUSE_LINK = $(LANGUAGE) $(WARNINGS) $(WERROR) -O1 -g -I. -Itests/sim/include $(filter %.c,$^) -o $@ -ldl
MISUSE_PROGRAMS := $(addprefix $(MISUSE)/,rows cuda openmpi mpich)

$(MISUSE)/list: $(BUILD)/obj/$(MISUSE_SOURCES)/list.o $(BUILD)/obj/interpose.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,-T,interpose/base/process_local.ld -ldl -pthread -o $@

$(MISUSE)/rows: $(MISUSE)/list
	P2PTRACE_DIR=$@.out P2PTRACE_QUIET=1 $< >$@ && rm -r $@.out

# Stands behind the simulator, and refuses every call that it lacks.
$(MISUSE)/librest.so: $(MISUSE)/rows
	awk '$$1 != "mpi" && !seen[$$2]++ { print "int " $$2 "(void) { return 801; }" }' $< | $(CC) -shared -fPIC -xc - -o $@

$(MISUSE)/cuda: $(addprefix $(MISUSE_SOURCES)/,misuse.c misuse.h cuda.c) $(MISUSE)/librest.so $(SIM_LIBRARIES)
	$(CC) $(MISUSE_LINK) -L$(SIM_DIR) -Wl,--no-as-needed -lnccl -lcudart -lcuda $(abspath $(MISUSE)/librest.so)

$(MISUSE)/openmpi $(MISUSE)/mpich: $(addprefix $(MISUSE_SOURCES)/,misuse.c misuse.h mpi.c)
	mkdir -p $(@D) && mpicc.$(@F) $(MISUSE_LINK)

TEST_PROGRAMS += $(MISUSE_PROGRAMS)
