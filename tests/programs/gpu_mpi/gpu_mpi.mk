# The programs for the rules where GPUs meet MPI. The stand-ins bear names that make them a vendor's.

GPU_MPI_DIR := $(BUILD)/tests/gpu-mpi
GPU_MPI_SOURCES := tests/programs/gpu_mpi
GPU_MPI_SCENARIOS := $(addprefix $(GPU_MPI_SOURCES)/,stream_order.c exchange.c unsupported.c contexts.c ipc.c common.h) \
	$(SCENARIO_MAIN) $(GPU_MPI_DIR)/libnccl-exports.so
GPU_MPI_PROGRAMS := $(addprefix $(GPU_MPI_DIR)/,shared-mpich static-mpich shared-openmpi)
GPU_MPI_STAGING := $(GPU_MPI_DIR)/libmca_staging_mpich.so $(GPU_MPI_DIR)/libmca_staging_openmpi.so

TEST_PROGRAMS += $(GPU_MPI_PROGRAMS)

$(GPU_MPI_STAGING): private PROGRAM_CC = mpicc.$*
$(GPU_MPI_STAGING): $(GPU_MPI_DIR)/libmca_staging_%.so: $(wildcard $(GPU_MPI_SOURCES)/staging.[ch]) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -shared -fPIC -Wl,-soname,$(@F) -lcuda

$(GPU_MPI_DIR)/libnccl-exports.so: $(GPU_MPI_SOURCES)/nccl_exports.c $(GPU_MPI_SOURCES)/staging.h $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -shared -fPIC -Wl,-soname,$(@F) -lnccl -lcuda -pthread

$(GPU_MPI_PROGRAMS): private GPU_MPI_PARTS = $(subst -, ,$(@F))
$(GPU_MPI_PROGRAMS): private PROGRAM_CC = mpicc.$(word 2,$(GPU_MPI_PARTS))
$(GPU_MPI_PROGRAMS): $(GPU_MPI_SCENARIOS) $(GPU_MPI_STAGING)
	$(COMPILE_PROGRAM) -L$(@D) -lmca_staging_$(word 2,$(GPU_MPI_PARTS)) -lnccl-exports -Wl,-rpath,'$$ORIGIN' -lnccl \
		$(LINK_RUNTIME_$(word 1,$(GPU_MPI_PARTS))) -lcuda -pthread
