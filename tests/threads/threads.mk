# `make sanitize-threads`: the library and programs with many threads, built with ThreadSanitizer.

THREADS_BUILD := $(BUILD)/threads
THREADS_FLAGS := -O1 -g -fsanitize=thread -Wno-tsan

$(GUEST)/races: $(GUEST_SCENARIOS) $(addprefix $(GUEST_SOURCES)/,races.c api_cuda.c) tests/programs/watchdog/rig.c $(SIM_LIBRARIES)
	$(GUEST_LINK)
$(GUEST)/races: private GUEST_LIBS := -lnccl -lcudart -lstdc++

$(GUEST)/races-mpi: $(call guest_objects,main) $(GUEST_SOURCES)/races_mpi.c
	$(GUEST_LINK)
$(GUEST)/races-mpi: private GUEST_CC := mpicc.mpich

.PHONY: sanitize-threads
sanitize-threads:
	@tests/tools/packages.sh test
	+@$(REMAKE) $(BUILD)/p2ptrace $(GUEST)/plugin-a.so $(GUEST)/plugin-b.so sim
	+@$(REMAKE) BUILD=$(THREADS_BUILD) SIM_DIR=$(SIM_DIR) SIM_OBJ=$(SIM_OBJ) LTO= CFLAGS='$(THREADS_FLAGS)' \
		GUEST_STYLE='$(THREADS_FLAGS)' $(addprefix $(THREADS_BUILD)/,libp2ptrace.so tests/guest/races tests/guest/races-mpi)
	@tests/tools/run_tests.sh $(BUILD) tests/threads/races.bats
