# The MPI tests' programs, built once for each MPI, and `make matrix`, which runs the tests on conda-forge's too.

MPI_SOURCES := tests/programs/mpi
MPI_DIR := $(BUILD)/tests/mpi
MATRIX_DIR := $(abspath $(BUILD))/matrix

# conda-forge's wrappers name compilers of its own. Only MPICH's Fortran modules need one.
conda_wrapper = PATH="$$PATH:$(MATRIX_DIR)/$(1)/bin" MPICH_CC=$(CC) OMPI_CC=$(CC) OMPI_FC=gfortran \
	$(MATRIX_DIR)/$(1)/bin/$(2) -Wl,-rpath,$(MATRIX_DIR)/$(1)/lib
MPICC_openmpi := mpicc.openmpi
MPICC_mpich := mpicc.mpich
MPICC_conda-openmpi = $(call conda_wrapper,openmpi,mpicc)
MPICC_conda-mpich = $(call conda_wrapper,mpich,mpicc)
MPICC_conda-abi = $(call conda_wrapper,mpich,mpicc_abi)
MPIFC_openmpi := mpifort.openmpi
MPIFC_mpich := mpifort.mpich
MPIFC_conda-openmpi = $(call conda_wrapper,openmpi,mpifort)
MPIFC_conda-mpich = $(call conda_wrapper,mpich,mpifort)

MPI_C_PROGRAMS := scenarios reduce reduce.so tool.so reduce-with-tool reduce-holding-tool weak weak.so mpi.i \
	beside_serial.so weak-parent.so
MPI_FORTRAN_PROGRAMS := $(addprefix bindings-,header module f08 profiling)
mpi_programs = $(foreach mpi,$(1),$(addprefix $(MPI_DIR)/$(mpi)/,$(2)))

# GCC takes MPICH's MPI_STATUSES_IGNORE for an array of no length.
MPI_C_FLAGS = $(LANGUAGE) $(WARNINGS) $(WERROR) -Wno-stringop-overflow -Wno-stringop-overread -O2 -g -I.
MPI_COMPILE = mkdir -p $(@D) && $(MPICC_$*) $(MPI_C_FLAGS) $(filter %.c,$^) -o $@
MPI_FORTRAN = mkdir -p $(@D) && $(MPIFC_$*) -O1 -g -w -ffree-line-length-none -fallow-argument-mismatch -I. $< -o $@

# Not position-independent, so that it holds its own copies of Open MPI's predefined objects.
$(MPI_DIR)/%/scenarios: $(addprefix $(MPI_SOURCES)/,scenario.c scenario.h collectives.c communicators.c datatypes.c \
		messages.c windows_and_files.c mishaps.c load.c) include/constants/mpi.def
	$(MPI_COMPILE) -fno-pie -no-pie -pthread

$(MPI_DIR)/%/reduce: $(MPI_SOURCES)/reduce.c
	$(MPI_COMPILE)

$(MPI_DIR)/%/reduce.so: $(MPI_SOURCES)/reduce.c
	$(MPI_COMPILE) -shared -fPIC

$(MPI_DIR)/%/beside_serial.so: $(MPI_SOURCES)/beside_serial.c
	$(MPI_COMPILE) -shared -fPIC -ldl

$(MPI_DIR)/%/tool.so: $(MPI_SOURCES)/tool.c
	$(MPI_COMPILE) -shared -fPIC

$(MPI_DIR)/%/reduce-with-tool: $(MPI_SOURCES)/reduce.c $(MPI_DIR)/%/tool.so
	$(MPI_COMPILE) $(abspath $(@D)/tool.so)

$(MPI_DIR)/%/reduce-holding-tool: $(MPI_SOURCES)/reduce.c $(MPI_SOURCES)/tool.c
	$(MPI_COMPILE)

# A weak reference alone does not make the linker keep a library.
$(MPI_DIR)/%/weak: $(MPI_SOURCES)/weak.c
	$(MPI_COMPILE) -fPIE -pie -Wl,--no-as-needed -ldl

$(MPI_DIR)/%/weak.so: $(MPI_SOURCES)/weak.c
	$(MPI_COMPILE) -shared -fPIC -Wl,--no-as-needed,-z,now -ldl

# Its `main` is in a library that has no MPI but this one's.
$(MPI_DIR)/%/weak-parent.so: $(MPI_DIR)/libweak.so
	$(MPI_COMPILE) -shared -Wl,--no-as-needed $(abspath $<)

# mpi.h with its macros kept, for the header check to compile against with no wrapper.
$(MPI_DIR)/%/mpi.i:
	mkdir -p $(@D) && echo '#include <mpi.h>' | $(MPICC_$*) -E -dD -P -xc - -o $@

$(MPI_DIR)/%/bindings-header: $(MPI_SOURCES)/bindings.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -DBINDING_header

$(MPI_DIR)/%/bindings-module: $(MPI_SOURCES)/bindings.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -DBINDING_module

$(MPI_DIR)/%/bindings-f08: $(MPI_SOURCES)/bindings.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -DBINDING_f08

$(MPI_DIR)/profiling.F90: $(MPI_SOURCES)/bindings.F90
	mkdir -p $(@D) && sed 's/call MPI_/call PMPI_/' $< >$@

$(MPI_DIR)/%/bindings-profiling: $(MPI_DIR)/profiling.F90 $(MPI_BINDING)
	$(MPI_FORTRAN) -DBINDING_header

$(MPI_DIR)/%/device-reduce: tests/gpu/mpi_device_reduce.c $(SIM_LIBRARIES)
	$(MPI_COMPILE) -Itests/sim/include -L$(SIM_DIR) -lcudart

MPI_FREE_PROGRAMS := $(addprefix $(MPI_DIR)/,host weak serial serial.so dump-table libtranslations.so)
MPI_FREE_COMPILE = mkdir -p $(@D) && $(CC) $(MPI_C_FLAGS) $< -o $@

$(MPI_DIR)/host $(MPI_DIR)/weak: $(MPI_DIR)/%: $(MPI_SOURCES)/%.c
	$(MPI_FREE_COMPILE) -fPIE -pie -ldl

$(MPI_DIR)/libweak.so $(MPI_DIR)/libtranslations.so: $(MPI_DIR)/lib%.so: $(MPI_SOURCES)/%.c
	$(MPI_FREE_COMPILE) -shared -fPIC -ldl

$(MPI_DIR)/libserial.so: $(MPI_SOURCES)/serial.c
	$(MPI_FREE_COMPILE) -DLIBRARY -shared -fPIC

$(MPI_DIR)/serial: $(MPI_SOURCES)/serial.c $(MPI_DIR)/libserial.so
	$(MPI_FREE_COMPILE) $(abspath $(MPI_DIR)/libserial.so)

$(MPI_DIR)/serial.so: $(MPI_SOURCES)/serial.c $(MPI_DIR)/libserial.so
	$(MPI_FREE_COMPILE) -shared -fPIC $(abspath $(MPI_DIR)/libserial.so)

$(MPI_DIR)/dump-table: $(BUILD)/obj/tests/headers/mpi_dump_table.o $(BUILD)/obj/interpose.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,-T,interpose/base/process_local.ld -ldl -pthread -o $@

MPI_TEST_PROGRAMS := $(MPI_FREE_PROGRAMS) \
	$(call mpi_programs,openmpi mpich,$(MPI_C_PROGRAMS) $(MPI_FORTRAN_PROGRAMS) device-reduce)
TEST_PROGRAMS += $(MPI_TEST_PROGRAMS)

.PHONY: matrix matrix-programs mpi-programs
mpi-programs: all $(MPI_TEST_PROGRAMS)

# The standard ABI has no Fortran bindings.
matrix-programs: all $(MPI_FREE_PROGRAMS) $(MPI_DIR)/mpich/mpi.i \
	$(call mpi_programs,conda-openmpi conda-mpich conda-abi,$(MPI_C_PROGRAMS) device-reduce) \
	$(call mpi_programs,conda-openmpi conda-mpich,$(MPI_FORTRAN_PROGRAMS))

matrix:
	@tests/tools/packages.sh test
	@tests/matrix/install.sh $(MATRIX_DIR)
	+@$(REMAKE) matrix-programs
	@MPIS="$$(tests/matrix/usable.sh)" tests/tools/run_tests.sh $(BUILD) $(sort $(wildcard tests/e2e/mpi*.bats))
