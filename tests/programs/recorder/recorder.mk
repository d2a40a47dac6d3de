# The tests of the library.

RECORDER := $(BUILD)/tests/recorder
RECORDER_SOURCES := $(addprefix tests/programs/recorder/,main.c calls.c guest.c journal.c stacks.c many_stacks.c)
RECORDER_PROGRAMS := $(addprefix $(RECORDER)-,shared static per-thread unoptimised sanitized)
RECORDER_HELPERS := $(addprefix $(RECORDER)-,no-cuda other-tool.so plugin-12.so plugin-13.so reloaded-a.so reloaded-b.so) \
	$(BUILD)/tests/libucm-stand-in.so

$(RECORDER_PROGRAMS): $(RECORDER_SOURCES)
$(RECORDER)-shared: private RECORDER_FLAGS := -lcudart -lcuda
$(RECORDER)-static: private RECORDER_FLAGS := -lcudart_static -lcuda
$(RECORDER)-per-thread: private RECORDER_FLAGS := -DCUDA_API_PER_THREAD_DEFAULT_STREAM -lcudart -lcuda
$(RECORDER)-unoptimised: private RECORDER_FLAGS := -O0 -no-pie -Wl,--section-start=.far=0x10000000 -lcudart -lcuda
$(RECORDER)-sanitized: private RECORDER_FLAGS := -fsanitize=address -lcudart_static -lcuda

$(RECORDER)-no-cuda: tests/programs/recorder/no_cuda.c
$(RECORDER)-other-tool.so: tests/programs/recorder/other_tool.c
$(RECORDER)-plugin-12.so $(RECORDER)-plugin-13.so: tests/programs/recorder/plugin.c
$(RECORDER)-reloaded-a.so $(RECORDER)-reloaded-b.so: tests/programs/recorder/reloaded.c
$(BUILD)/tests/libucm-stand-in.so: tests/programs/recorder/code_patcher.c
$(BUILD)/tests/libucm-stand-in.so: private RECORDER_FLAGS := -shared -fPIC -lcuda
$(RECORDER)-other-tool.so: private RECORDER_FLAGS := -shared -fPIC
$(RECORDER)-plugin-12.so: private RECORDER_FLAGS := -shared -fPIC -DCUDART_VERSION=12090 -l:libcudart.so.12
$(RECORDER)-plugin-13.so: private RECORDER_FLAGS := -shared -fPIC -lcudart
$(RECORDER)-reloaded-a.so: private RECORDER_FLAGS := -shared -fPIC -lcuda
$(RECORDER)-reloaded-b.so: private RECORDER_FLAGS := -shared -fPIC -DFRAME_INTS=400 -lcuda

$(RECORDER_PROGRAMS) $(RECORDER_HELPERS): tests/programs/recorder/scenarios.h $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -O2 $(RECORDER_FLAGS) -ldl -pthread

$(RECORDER)-repeats: tests/programs/recorder/repeats.c $(SIM_LIBRARIES)
	$(call compile_program_with,mpicc.mpich) -O0 -lcudart

TEST_PROGRAMS += $(RECORDER_PROGRAMS) $(RECORDER_HELPERS) $(RECORDER)-repeats
