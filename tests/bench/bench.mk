# `make bench`: ratios within one run. Nothing here is a test.

$(BUILD)/tests/bench-calls: tests/bench/calls.c $(SIM_LIBRARIES)
	@mkdir -p $(@D)
	mpicc.mpich $(LANGUAGE) $(WARNINGS) $(WERROR) -O2 -g -Itests/sim/include $< -o $@ -L$(SIM_DIR) -lcuda -lunwind

$(BUILD)/tests/bench-diff-calls: tests/bench/diff_calls.c
	@mkdir -p $(@D)
	mpicc.mpich $(LANGUAGE) $(WARNINGS) $(WERROR) -O2 -g $< -o $@

$(BUILD)/obj/tests/bench/diff_read.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)
$(BUILD)/tests/bench-diff-read: $(BUILD)/obj/tests/bench/diff_read.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZE_LIBS) -o $@

BENCH_DIFF_PROGRAMS := $(BUILD)/tests/bench-diff-calls $(BUILD)/tests/bench-diff-read
TEST_PROGRAMS += $(BUILD)/tests/bench-calls $(BENCH_DIFF_PROGRAMS)

.PHONY: bench bench-diff
bench: all $(BUILD)/tests/bench-calls $(BENCH_DIFF_PROGRAMS)
	@tests/bench/run.sh $(BUILD)
	@tests/bench/diff.py $(BUILD)

bench-diff: all $(BENCH_DIFF_PROGRAMS)
	@tests/bench/diff.py $(BUILD)
