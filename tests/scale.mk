# The generator of large traces, and `make bench-scale`.

SCALE_COMPILE = mkdir -p $(@D) && mpicc.mpich $(LANGUAGE) $(WARNINGS) $(WERROR) -O1 -g -I. $< -o $@

$(BUILD)/tests/libpretend-mpi.so: tests/bench/pretend_mpi.c tests/bench/pretend_mpi.h
	$(SCALE_COMPILE) -shared -fPIC -Wl,--no-as-needed,-soname,$(@F)

$(BUILD)/tests/scale-generate: tests/bench/generate.c $(BUILD)/tests/libpretend-mpi.so
	$(SCALE_COMPILE) -L$(@D) -lpretend-mpi -Wl,-rpath,'$$ORIGIN'

$(BUILD)/obj/tests/bench/scale_floor.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)
$(BUILD)/tests/scale-floor: $(BUILD)/obj/tests/bench/scale_floor.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZE_LIBS) -o $@

SCALE_PROGRAMS := $(BUILD)/tests/scale-generate $(BUILD)/tests/scale-floor
TEST_PROGRAMS += $(SCALE_PROGRAMS)

.PHONY: bench-scale
bench-scale: all $(SCALE_PROGRAMS)
	@tests/bench/scale.py $(BUILD)
