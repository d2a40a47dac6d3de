# The MPI tests' programs, built once for each MPI, and `make matrix`, which runs the tests on conda-forge's too.

MPI_SOURCES := tests/programs/mpi
MPI_DIR := $(BUILD)/tests/mpi

MPI_C_PROGRAMS := scenarios reduce reduce.so tool.so reduce-with-tool reduce-holding-tool weak weak.so mpi.i \
	beside_serial.so weak-parent.so
MPI_FORTRAN_PROGRAMS := $(addprefix bindings-,header module f08 profiling)
mpi_programs = $(foreach mpi,$(1),$(addprefix $(MPI_DIR)/$(mpi)/,$(2)))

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
	$(MPI_COMPILE) -lcudart

MPI_FREE_PROGRAMS := $(addprefix $(MPI_DIR)/,host weak serial serial.so dump-table libtranslations.so)

$(MPI_DIR)/host $(MPI_DIR)/weak: $(MPI_DIR)/%: $(MPI_SOURCES)/%.c
	$(COMPILE_PROGRAM) -O2 -fPIE -pie -ldl

$(MPI_DIR)/libweak.so $(MPI_DIR)/libtranslations.so: $(MPI_DIR)/lib%.so: $(MPI_SOURCES)/%.c
	$(COMPILE_PROGRAM) -O2 -shared -fPIC -ldl

$(MPI_DIR)/libserial.so: $(MPI_SOURCES)/serial.c
	$(COMPILE_PROGRAM) -O2 -DLIBRARY -shared -fPIC

$(MPI_DIR)/serial: $(MPI_SOURCES)/serial.c $(MPI_DIR)/libserial.so
	$(COMPILE_PROGRAM) -O2 $(abspath $(MPI_DIR)/libserial.so)

$(MPI_DIR)/serial.so: $(MPI_SOURCES)/serial.c $(MPI_DIR)/libserial.so
	$(COMPILE_PROGRAM) -O2 -shared -fPIC $(abspath $(MPI_DIR)/libserial.so)

$(MPI_DIR)/dump-table: $(BUILD)/obj/tests/headers/mpi_dump_table.o $(BUILD)/obj/interpose.a
	$(LINK_WITH_LIBRARY)

TEST_PROGRAMS += $(MPI_FREE_PROGRAMS) \
	$(call mpi_programs,openmpi mpich,$(MPI_C_PROGRAMS) $(MPI_FORTRAN_PROGRAMS) device-reduce)

.PHONY: matrix matrix-programs

# The standard ABI has no Fortran bindings.
matrix-programs: all $(MPI_FREE_PROGRAMS) $(MPI_DIR)/mpich/mpi.i \
	$(call mpi_programs,conda-openmpi conda-mpich conda-abi,$(MPI_C_PROGRAMS) device-reduce) \
	$(call mpi_programs,conda-openmpi conda-mpich,$(MPI_FORTRAN_PROGRAMS))

matrix:
	@tests/tools/packages.sh test
	@tests/matrix/install.sh $(MATRIX_DIR)
	+@$(REMAKE) matrix-programs
	@MPIS="$$(tests/matrix/usable.sh)" tests/tools/run_tests.sh $(BUILD) $(sort $(wildcard tests/e2e/mpi*.bats))
