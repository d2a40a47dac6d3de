# The unit tests. Each analyze_*.c and interpose_*.c here is a program.

unit_tests = $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/$1_*.c))
UNIT_TESTS += $(call unit_tests,analyze) $(call unit_tests,interpose)

$(BUILD)/obj/tests/unit/analyze_%.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)

$(call unit_tests,analyze): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	$(LINK_WITH_COMMAND) -lcmocka

$(call unit_tests,interpose): $(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/interpose.a
	$(LINK_WITH_LIBRARY) -lcmocka
