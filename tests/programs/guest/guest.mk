# The programs of tests/e2e/guest_*.bats, which do awkward things around their calls.

GUEST := $(BUILD)/tests/guest
GUEST_SOURCES := tests/programs/guest
GUEST_STYLE := -O1 -g
GUEST_FLAGS = $(LANGUAGE) $(WARNINGS) $(WERROR) $(GUEST_STYLE) -I. -Itests/sim/include
GUEST_CC = $(CC)
GUEST_LINK = mkdir -p $(@D) && $(GUEST_CC) $(GUEST_FLAGS) $(filter %.c %.o,$^) -o $@ -L$(SIM_DIR) $(GUEST_LIBS) -ldl -pthread
guest_objects = $(patsubst %,$(BUILD)/obj/guest/%.o,$1)
GUEST_SCENARIOS := $(call guest_objects,main processes threads signals loading exceptions)

$(BUILD)/obj/guest/%.o: $(GUEST_SOURCES)/%.c
	mkdir -p $(@D) && $(CC) $(GUEST_FLAGS) -fPIC -MMD -MP -c $< -o $@

$(BUILD)/obj/guest/main.o: tests/programs/recorder/main.c
	mkdir -p $(@D) && $(CC) $(GUEST_FLAGS) -fPIC -MMD -MP -c $< -o $@

$(BUILD)/obj/guest/exceptions.o: $(GUEST_SOURCES)/exceptions.cpp
	mkdir -p $(@D) && $(CXX) -O1 -g -fPIC -MMD -MP -c $< -o $@

GUEST_PROGRAMS := $(addprefix $(GUEST)/,cuda static nccl openmpi mpich early own-libraries stand-ins private plugin-a.so \
	plugin-b.so libvariables.so fatal_copy.so hung/libnvidia-ml.so.1)

$(addprefix $(GUEST)/,cuda static nccl early): $(GUEST_SCENARIOS) $(GUEST_SOURCES)/api_cuda.c
$(GUEST)/cuda: private GUEST_LIBS := -lcudart -lstdc++
$(GUEST)/static: private GUEST_LIBS := -lcudart_static -lstdc++
$(GUEST)/nccl: private GUEST_LIBS := -DWITH_NCCL -lnccl -lcudart -lstdc++
$(GUEST)/early: $(GUEST)/plugin-a.so
$(GUEST)/early: private GUEST_LIBS := -lcudart -lstdc++ -Wl,--no-as-needed $(abspath $(GUEST)/plugin-a.so) -lcuda

$(GUEST)/openmpi $(GUEST)/mpich: $(GUEST_SCENARIOS) $(GUEST_SOURCES)/api_mpi.c
$(GUEST)/openmpi $(GUEST)/mpich: private GUEST_LIBS := -lstdc++
$(GUEST)/openmpi $(GUEST)/mpich: private GUEST_CC = mpicc.$(@F)

$(GUEST)/own-libraries: $(call guest_objects,main own_libraries jumps) $(GUEST_SOURCES)/api_cuda.c
$(GUEST)/own-libraries: private GUEST_LIBS := -rdynamic -lcudart -lsqlite3

$(GUEST)/stand-ins: $(call guest_objects,main stand_ins) $(GUEST_SOURCES)/api_cuda.c
$(GUEST)/stand-ins: private GUEST_LIBS := -rdynamic -lcudart -lcuda

$(GUEST)/private: $(call guest_objects,main) $(addprefix $(GUEST_SOURCES)/,private.c api_mpi.c)
$(GUEST)/private: private GUEST_CC := mpicc.mpich
$(GUEST)/private: private GUEST_LIBS := -lnccl -lcudart

$(GUEST)/plugin-a.so $(GUEST)/plugin-b.so: $(GUEST_SOURCES)/plugin.c
$(GUEST)/plugin-a.so $(GUEST)/plugin-b.so: private GUEST_LIBS := -shared -fPIC -lcuda
$(GUEST)/libvariables.so: $(GUEST_SOURCES)/variables.c
$(GUEST)/fatal_copy.so: $(GUEST_SOURCES)/fatal_copy.c
$(GUEST)/libvariables.so $(GUEST)/fatal_copy.so: private GUEST_LIBS := -shared -fPIC
$(GUEST)/hung/libnvidia-ml.so.1: $(GUEST_SOURCES)/hung_nvml.c $(call sim_objects,13,nvml) $(SIM_OBJ)/13/variables.o
$(GUEST)/hung/libnvidia-ml.so.1: private GUEST_LIBS := -shared -fPIC -Wl,--allow-multiple-definition

$(GUEST_PROGRAMS): $(SIM_LIBRARIES)
	$(GUEST_LINK)

TEST_PROGRAMS += $(GUEST_PROGRAMS)
