# The pages whose commands tests/e2e/manual.bats runs.

.PHONY: refresh-manual
refresh-manual: all $(BUILD)/tests/libnode-name.so
	BUILD=$(abspath $(BUILD)) tests/programs/manual/pages.py --refresh README.md docs/recipes.md docs/schema.md docs/cases/*-*.md
