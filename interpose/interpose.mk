# libp2ptrace.so, and the store that the p2ptrace command shares with it.

objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

STORE_SOURCES := $(filter-out interpose/store/sqlite_%,$(wildcard interpose/store/*.c))
STORE_OBJECTS := $(call objects_of,$(STORE_SOURCES) interpose/store/sqlite_linked.c)
# The command surveys a node, and knows a launcher, with the library's code.
STORE_OBJECTS += $(call objects_of,$(wildcard interpose/machine/survey*.c) interpose/base/text_file.c \
	interpose/process/launcher.c)

ARCH ?= $(shell uname -m)
LIBRARY_SOURCES := $(filter-out interpose/arch/% interpose/store/sqlite_linked.c,$(wildcard interpose/*/*.[cS])) \
	$(wildcard interpose/arch/$(ARCH)_*.[cS])
LIBRARY_OBJECTS := $(call objects_of,$(LIBRARY_SOURCES))

all: $(BUILD)/libp2ptrace.so

# A call's path crosses many small files. Fat objects still link without it, as the command links the store.
LTO ?= $(if $(findstring clang,$(shell $(CC) --version)),,-flto=auto -ffat-lto-objects)
$(BUILD)/obj/interpose/%.o: override CFLAGS += $(LTO)

# It links only the C library: SQLite and libunwind are opened privately, and looked for beside it too.
$(BUILD)/libp2ptrace.so: $(LIBRARY_OBJECTS) interpose/entry/exports.map interpose/base/process_local.ld
	$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -shared -o $@ $(LIBRARY_OBJECTS) -pthread -ldl \
		-Wl,-soname,libp2ptrace.so,-z,defs,-z,now,-z,nodelete,-Bsymbolic,--enable-new-dtags,-rpath,'$$ORIGIN' \
		-Wl,--version-script=interpose/entry/exports.map,-T,interpose/base/process_local.ld

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -I. -MMD -MP -c $< -o $@
