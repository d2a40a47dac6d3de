# The job of tests/e2e/report.bats, and `make screenshot`, which remakes the README's picture of its report.

REPORT_JOB := $(BUILD)/tests/report/openmpi/halo
TEST_PROGRAMS += $(REPORT_JOB)

$(BUILD)/tests/report/%/halo: tests/programs/report/halo.c
	$(MPI_COMPILE) -O0

.PHONY: screenshot
screenshot: all $(REPORT_JOB)
	@tests/tools/screenshot.sh $(abspath $(BUILD)) docs/images/report.png
