# The p2ptrace command.

ANALYZE_PACKAGES := glib-2.0 jansson libdw libelf sqlite3 zlib
# As system headers, so that our warnings do not apply to them. The linters need these flags too.
ANALYZE_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(ANALYZE_PACKAGES) 2>/dev/null))
ANALYZE_LIBS := $(shell pkg-config --libs $(ANALYZE_PACKAGES) 2>/dev/null) -liberty -pthread -ldl -lm

# All but main, for the unit tests to link as well.
ANALYZE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard analyze/*/*.c analyze/*/*/*.c))

$(BUILD)/obj/analyze/%.o: override CPPFLAGS += $(ANALYZE_CPPFLAGS)
# The compiler does not list what the assembler embeds.
$(BUILD)/obj/analyze/report/page.o: analyze/report/page.css

all: $(BUILD)/p2ptrace

$(BUILD)/p2ptrace: $(BUILD)/obj/analyze/main.o $(ANALYZE_OBJECTS) $(STORE_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZE_LIBS) -o $@
