# `make install`, `uninstall` and `dist`. docs/install.md has the layout.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# The scripts take them from the environment, where no character needs quoting.
install uninstall: export DESTDIR := $(DESTDIR)
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export LIBDIR := $(LIBDIR)

.PHONY: install uninstall dist installable

$(BUILD)/man/man1/p2ptrace.1: $(BUILD)/p2ptrace $(wildcard docs/man/*) docs/recording.md
	docs/man/generate.sh $< $(BUILD)/man

# Only a build that cannot succeed looks for packages, so a toolchain from elsewhere is left alone.
# It waits for `all`, if that is asked for too, or two makes would write the same files.
installable: $(filter all,$(MAKECMDGOALS))
	@{ pkg-config --exists $(ANALYZE_PACKAGES) libunwind && [ -f "$$($(CC) -print-file-name=libiberty.a)" ]; } \
	    2>/dev/null || tests/tools/packages.sh build
	+@$(REMAKE) $(BUILD)/libp2ptrace.so $(BUILD)/man/man1/p2ptrace.1

install: installable
	@analyze/install/files.sh install $(BUILD)

uninstall:
	@analyze/install/files.sh uninstall

dist: installable
	@command -v patchelf >/dev/null || tests/tools/packages.sh dist
	@CC='$(CC)' analyze/install/dist.sh $(BUILD)
