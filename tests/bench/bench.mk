# `make bench`: ratios within one run. Nothing here is a test.

BENCH_TIMING := tests/bench/timing.c tests/bench/timing.h

$(BUILD)/tests/bench-calls: tests/bench/calls.c $(BENCH_TIMING) $(SIM_LIBRARIES)
	@mkdir -p $(@D)
	mpicc.mpich $(LANGUAGE) $(WARNINGS) $(WERROR) -O2 -g -Itests/sim/include $(filter %.c,$^) -o $@ \
		-L$(SIM_DIR) -lcuda -lunwind -pthread

$(BUILD)/tests/bench-diff-calls: tests/bench/diff_calls.c
$(BUILD)/tests/bench-bound: tests/bench/bound.c
$(BUILD)/tests/bench-diff-calls $(BUILD)/tests/bench-bound:
	@mkdir -p $(@D)
	mpicc.mpich $(LANGUAGE) $(WARNINGS) $(WERROR) -O2 -g $< -o $@

$(BUILD)/obj/tests/bench/diff_read.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)
$(BUILD)/tests/bench-diff-read: $(BUILD)/obj/tests/bench/diff_read.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZE_LIBS) -o $@

BENCH_DIFF_PROGRAMS := $(BUILD)/tests/bench-diff-calls $(BUILD)/tests/bench-diff-read
TEST_PROGRAMS += $(BUILD)/tests/bench-calls $(BUILD)/tests/bench-bound $(BENCH_DIFF_PROGRAMS)

.PHONY: bench bench-bound bench-diff
bench: all $(BUILD)/tests/bench-calls
	@python3 -B tests/bench/calls.py $(BUILD)

bench-bound: all $(BUILD)/tests/bench-bound
	@tests/bench/bound.py $(BUILD) 100000000

bench-diff: all $(BENCH_DIFF_PROGRAMS)
	@tests/bench/diff.py $(BUILD)
