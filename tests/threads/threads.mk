# `make sanitize-threads`: the library and programs with many threads, built with ThreadSanitizer; and
# the command under Helgrind, which also sees into the tables that GLib keeps for it.

THREADS_BUILD := $(BUILD)/threads
THREADS_FLAGS := -O1 -g -fsanitize=thread -Wno-tsan

$(GUEST)/races: $(GUEST_SCENARIOS) $(addprefix $(GUEST_SOURCES)/,races.c api_cuda.c) tests/programs/watchdog/rig.c $(SIM_LIBRARIES)
	$(GUEST_LINK)
$(GUEST)/races: private GUEST_LIBS := -lnccl -lcudart -lstdc++

$(GUEST)/races-mpi: $(call guest_objects,main) $(GUEST_SOURCES)/races_mpi.c
	$(GUEST_LINK)
$(GUEST)/races-mpi: private GUEST_CC := mpicc.mpich

$(THREADS_BUILD)/glib_locks.so: tests/threads/glib_locks.c
	@mkdir -p $(@D)
	$(COMPILE) $(ANALYZE_CPPFLAGS) -shared -fPIC $< -o $@

.PHONY: sanitize-threads
sanitize-threads:
	@tests/tools/packages.sh threads
	+@$(REMAKE) $(GUEST)/plugin-a.so $(GUEST)/plugin-b.so sim \
		all $(BUILD)/tests/scale-generate $(THREADS_BUILD)/glib_locks.so
	+@$(REMAKE) BUILD=$(THREADS_BUILD) SIM_DIR=$(SIM_DIR) SIM_OBJ=$(SIM_OBJ) LTO= CFLAGS='$(THREADS_FLAGS)' \
		GUEST_STYLE='$(THREADS_FLAGS)' $(addprefix $(THREADS_BUILD)/,libp2ptrace.so tests/guest/races tests/guest/races-mpi)
	@tests/tools/run_tests.sh $(BUILD) tests/threads/races.bats tests/threads/command.bats
