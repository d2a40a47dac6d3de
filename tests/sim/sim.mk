# The simulated GPUs (docs/simulator.md).

SIM_DIR := $(BUILD)/sim
SIM_OBJ := $(BUILD)/obj/sim
SIM_LIBRARIES := $(addprefix $(SIM_DIR)/,libcuda.so.1 libcuda.so libcudart.so.13 libcudart.so.12 libcudart.so \
	libcudart_static.a libcupti.so.13 libcupti.so libnccl.so.2 libnccl.so libnvidia-ml.so.1)

.PHONY: sim sim-tests
all: sim
sim: $(SIM_LIBRARIES)

# $(call sim_objects,VARIANT,FOLDER): a folder's objects, compiled as that variant.
sim_objects = $(patsubst tests/sim/%.c,$(SIM_OBJ)/$1/%.o,$(wildcard tests/sim/$2/*.c))

define sim_variant
$(SIM_OBJ)/$1/%.o: tests/sim/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) -fPIC -fvisibility=hidden $2 -c $$< -o $$@
endef
$(eval $(call sim_variant,13,))
$(eval $(call sim_variant,12,-DCUDART_VERSION=12090))
# Like the real one, the static runtime has no line information that could be mistaken for the program's.
$(eval $(call sim_variant,static,-DP2PSIM_STATIC -g0))

# -Bsymbolic, so that the addresses that the driver hands out are its own and never a preloaded wrapper's.
SIM_LINK = mkdir -p $(@D) && $(CC) $(LDFLAGS) -shared -pthread -Wl,-soname,$(@F) -Wl,-Bsymbolic,-z,defs,-z,nodelete \
	-Wl,-rpath,'$$ORIGIN' $^ -ldl -o $@

$(SIM_DIR)/libcuda.so.1: $(call sim_objects,13,driver) $(SIM_OBJ)/13/variables.o
	$(SIM_LINK)

$(SIM_DIR)/libnvidia-ml.so.1: $(call sim_objects,13,nvml) $(SIM_OBJ)/13/variables.o
	$(SIM_LINK)

$(SIM_DIR)/libcupti.so.13: $(call sim_objects,13,cupti)
	$(SIM_LINK)

# Like the real one, it calls some of its own exports through the loader, where a tracer sees them.
$(SIM_DIR)/libnccl.so.2: $(call sim_objects,13,nccl) $(SIM_DIR)/libcuda.so.1
	$(CC) $(LDFLAGS) -shared -pthread -Wl,-soname,$(@F),-z,defs,-z,nodelete,-rpath,'$$ORIGIN' $^ -o $@

# --default-symver names the symbol version after the soname, as in the real runtime.
$(SIM_DIR)/libcudart.so.13: $(call sim_objects,13,runtime)
$(SIM_DIR)/libcudart.so.12: $(call sim_objects,12,runtime)
$(SIM_DIR)/libcudart.so.13 $(SIM_DIR)/libcudart.so.12:
	$(SIM_LINK) -Wl,--default-symver

# One object, whose inner names cannot clash with a program's.
$(SIM_OBJ)/cudart_static.o: $(call sim_objects,static,runtime)
	$(LD) -r $^ -o $@
	objcopy --wildcard --keep-global-symbol='cuda*' --keep-global-symbol='__cuda*' $@

$(SIM_DIR)/libcudart_static.a: $(SIM_OBJ)/cudart_static.o
	@mkdir -p $(@D)
	$(AR) rcs $@ $<

$(SIM_DIR)/libcuda.so: $(SIM_DIR)/libcuda.so.1
$(SIM_DIR)/libcudart.so: $(SIM_DIR)/libcudart.so.13
$(SIM_DIR)/libcupti.so: $(SIM_DIR)/libcupti.so.13
$(SIM_DIR)/libnccl.so: $(SIM_DIR)/libnccl.so.2
$(addprefix $(SIM_DIR)/,libcuda.so libcudart.so libcupti.so libnccl.so):
	ln -sf $(<F) $@

# Test programs are compiled as a user's would be, against the simulator's headers.
$(eval $(call sim_variant,program13,-Itests/sim/include))
$(eval $(call sim_variant,program12,-Itests/sim/include -DCUDART_VERSION=12090))
SIM_CONFORMANCE := $(call sim_objects,program13,conformance) $(call sim_objects,program13,conformance/kernel)
SIM_SCENARIOS := scenarios.o conformance/harness.o conformance/kernel/sim.o
SIM_PROGRAMS := $(addprefix $(BUILD)/tests/,conformance-shared conformance-static sim-scenarios-12 \
	sim-scenarios-static sim-late-subscriber)

sim-tests: $(SIM_PROGRAMS)

$(BUILD)/tests/conformance-shared $(BUILD)/tests/conformance-static: $(SIM_CONFORMANCE)
$(BUILD)/tests/sim-scenarios-12: $(addprefix $(SIM_OBJ)/program12/,$(SIM_SCENARIOS))
$(BUILD)/tests/sim-scenarios-static: $(addprefix $(SIM_OBJ)/program13/,$(SIM_SCENARIOS))
$(BUILD)/tests/sim-late-subscriber: $(SIM_OBJ)/program13/late_subscriber.o

$(BUILD)/tests/conformance-shared: SIM_LIBS := -lcudart
$(BUILD)/tests/conformance-static $(BUILD)/tests/sim-scenarios-static: SIM_LIBS := -lcudart_static
$(BUILD)/tests/sim-scenarios-12: SIM_LIBS := -l:libcudart.so.12
$(BUILD)/tests/sim-late-subscriber: SIM_LIBS := -lcudart_static -lcupti -Wl,--wrap=dlsym

$(SIM_PROGRAMS): $(SIM_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -pthread $(filter %.o,$^) -L$(SIM_DIR) $(SIM_LIBS) -lcuda -ldl -o $@
