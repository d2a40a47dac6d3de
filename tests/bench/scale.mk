# The generator of large traces, and `make bench-scale`.

$(BUILD)/tests/libpretend-mpi.so: tests/bench/pretend_mpi.c tests/bench/pretend_mpi.h
	$(call compile_program_with,mpicc.mpich) -shared -fPIC -Wl,--no-as-needed,-soname,$(@F)

$(BUILD)/tests/scale-generate: tests/bench/generate.c $(BUILD)/tests/libpretend-mpi.so
	$(call compile_program_with,mpicc.mpich) -L$(@D) -lpretend-mpi -Wl,-rpath,'$$ORIGIN'

$(BUILD)/obj/tests/bench/scale_floor.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)
$(BUILD)/tests/scale-floor: $(BUILD)/obj/tests/bench/scale_floor.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	$(LINK_WITH_COMMAND)

SCALE_PROGRAMS := $(BUILD)/tests/scale-generate $(BUILD)/tests/scale-floor
TEST_PROGRAMS += $(SCALE_PROGRAMS)

.PHONY: bench-scale
bench-scale: all $(SCALE_PROGRAMS)
	@tests/bench/scale.py $(BUILD)
