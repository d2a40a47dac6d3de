# `make lint`. Each file is a target of its own, so that make -j spreads them over the cores.

tracked = $(shell git ls-files $(1))
LINT_FLAGS = $(LANGUAGE) -I. -Itests/sim/include $(ANALYZE_CPPFLAGS) \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mpich))

# Includes run one way.
LAYERS := include $(addprefix interpose/,arch base arch/x86_64_code.c store machine journal process stack watchdog \
	recorder cuda nccl mpi entry) $(addprefix analyze/,base symbols trace model hang rules diff output summary doctor \
	launch export report commands)

.PHONY: lint lint-all lint-layers lint-format lint-shell lint-warnings lint-cppcheck
lint:
	@tests/tools/packages.sh lint
	+@$(REMAKE) -k lint-all $(addprefix lint-tidy/,$(call tracked,'*.c'))

lint-all: lint-layers lint-format lint-shell lint-warnings lint-cppcheck

lint-layers:
	tests/tools/layers.sh $(LAYERS)

lint-format:
	clang-format --dry-run --Werror $(call tracked,'*.c' '*.h' '*.cu' '*.cpp')

lint-shell:
	shellcheck -x -P SCRIPTDIR .ci/run $(call tracked,'*.sh' '*.bash' '*.bats')

lint-warnings:
	+$(MAKE) BUILD=$(BUILD)/strict WERROR=-Werror $(BUILD)/strict/libp2ptrace.so $(BUILD)/strict/p2ptrace

lint-cppcheck:
	cppcheck --quiet --error-exitcode=1 --enable=warning,portability,performance --inline-suppr --std=c11 \
	    --library=posix,gnu,gtk -D__x86_64__ -I. interpose analyze

lint-tidy/%:
	clang-tidy --quiet $* -- $(LINT_FLAGS) 2>&1 | { ! grep -vE '^[0-9]+ warnings? generated'; }
