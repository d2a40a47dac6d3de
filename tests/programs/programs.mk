# How test programs are built. Each folder's own .mk file uses these recipes, and adds any flags after them.

# Not CFLAGS: the tests need these programs' lines, and a sanitizer would object to being preloaded second.
compile_program_with = mkdir -p $(@D) && $1 $(LANGUAGE) $(WARNINGS) $(WERROR) -O1 -g -I. -Itests/sim/include \
	$(filter %.c,$^) -o $@ -L$(SIM_DIR)

PROGRAM_CC = $(CC)
COMPILE_PROGRAM = $(call compile_program_with,$(PROGRAM_CC))
LINK_RUNTIME_shared := -lcudart
LINK_RUNTIME_static := -lcudart_static -ldl
SCENARIO_MAIN := tests/programs/scenario.c tests/programs/scenario.h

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

# For a rule whose stem is one of those MPIs. GCC takes MPICH's MPI_STATUSES_IGNORE for an array of no length.
MPI_COMPILE = $(call compile_program_with,$(MPICC_$*)) -O2 -Wno-stringop-overflow -Wno-stringop-overread
MPI_FORTRAN = mkdir -p $(@D) && $(MPIFC_$*) -O1 -g -w -ffree-line-length-none -fallow-argument-mismatch -I. $< -o $@
MPI_BINDING := tests/programs/mpi/binding.inc

# For programs that hold parts of the product.
LINK_WITH_COMMAND = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZE_LIBS) -o $@
LINK_WITH_LIBRARY = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,-T,interpose/base/process_local.ld \
	-ldl -pthread -o $@

# An archive, so that a program takes only the parts that it needs.
$(BUILD)/obj/interpose.a: $(LIBRARY_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^
