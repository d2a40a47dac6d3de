# Each folder's rules are in its own .mk file; this one holds what they share.

BUILD ?= build
# conda's compilers set BUILD to the machine's type. Their objects must not mix with the system's.
ifeq ($(BUILD),$(CONDA_TOOLCHAIN_BUILD))
BUILD := build/conda
endif
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wold-style-definition -Wformat=2 -Wundef -Wwrite-strings -Wvla
LANGUAGE := -std=gnu11 -D_GNU_SOURCE
# With -MT, the dependencies hold however BUILD is spelled next time.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -MMD -MP -MT '$(@:$(BUILD)/%=$$(BUILD)/%)'

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all:

include interpose/interpose.mk
include analyze/analyze.mk
include analyze/install/install.mk
include tests/sim/sim.mk
include tests/tests.mk

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -I. -include include/old_glibc.h -fPIC -fvisibility=hidden -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name matrix -prune -o -name '*.d' -print 2>/dev/null)
