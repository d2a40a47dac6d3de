# The tests of an installation.

TEST_PROGRAMS += $(BUILD)/tests/own-libraries

$(BUILD)/tests/own-libraries: tests/programs/launch/own_libraries.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -lcudart -ldl
