# The programs of tests/e2e/bad_mpi.bats.

BAD_MPI := $(BUILD)/tests/bad-mpi
BAD_MPI_SOURCES := tests/programs/bad_mpi

$(BAD_MPI)/%/c: $(BAD_MPI_SOURCES)/calls.c $(addprefix tests/programs/recorder/,main.c scenarios.h)
	$(MPI_COMPILE) -O0

$(BAD_MPI)/%/module: $(BAD_MPI_SOURCES)/handles.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -O0 -DBINDING_module

$(BAD_MPI)/%/f08: $(BAD_MPI_SOURCES)/handles.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -O0 -DBINDING_f08

TEST_PROGRAMS += $(foreach mpi,openmpi mpich,$(addprefix $(BAD_MPI)/$(mpi)/,c module f08))
