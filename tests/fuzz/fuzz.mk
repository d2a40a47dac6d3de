# `make fuzz`: libFuzzer on the readers of journals and databases. docs/damage.md lists its variables.

FUZZERS := fuzz-journal fuzz-database
# For isolation.c. Fixed addresses keep the order of tables that are keyed by them.
FUZZ_ISOLATION := -no-pie -Wl,--wrap=elf_file_open,--wrap=g_get_real_time,--wrap=sched_getaffinity

$(BUILD)/obj/tests/fuzz/%.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)
# The harness's own branches are no progress.
$(BUILD)/obj/tests/fuzz/%.o: override CFLAGS += -fno-sanitize-coverage=$(FUZZ_COVERAGE)

$(BUILD)/fuzz-database: $(BUILD)/obj/tests/fuzz/values.o

$(addprefix $(BUILD)/,$(FUZZERS)): $(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/harness.o \
		$(BUILD)/obj/tests/fuzz/isolation.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(FUZZ_ISOLATION) $(LDFLAGS) $^ $(ANALYZE_LIBS) -o $@

.PHONY: fuzz
fuzz:
	@tests/tools/packages.sh sanitize
	+@$(SANITIZED_MAKE) $(addprefix $(SANITIZED)/,$(FUZZERS))
	@tests/fuzz/run.sh $(SANITIZED)
