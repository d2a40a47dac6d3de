# The jobs of tests/e2e/hang*.bats, built once for each MPI.

HANG_SOURCES := tests/programs/hang
HANG_DIR := $(BUILD)/tests/hang
HANG_PROGRAMS := $(foreach mpi,openmpi mpich,$(addprefix $(HANG_DIR)/$(mpi)/,c header module f08))
TEST_PROGRAMS += $(HANG_PROGRAMS)

# At -O2, calls that end two branches would be merged into one line.
$(HANG_DIR)/%/c: $(wildcard $(HANG_SOURCES)/*.[ch]) $(SCENARIO_MAIN) $(SIM_LIBRARIES)
	$(MPI_COMPILE) -O1 -lnccl -lcudart -pthread

$(HANG_DIR)/%/header: $(HANG_SOURCES)/hangs.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -DBINDING_header

$(HANG_DIR)/%/module: $(HANG_SOURCES)/hangs.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -DBINDING_module

$(HANG_DIR)/%/f08: $(HANG_SOURCES)/hangs.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -DBINDING_f08
