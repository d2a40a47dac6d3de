# `make test-gpu`: needs a GPU, nvcc, NCCL, and a GCC that can offload (Debian: gcc-offload-nvptx).
# OPENMPI5=PREFIX adds the tests of a CUDA-aware Open MPI 5 with UCX, and NSYS=PATH says where Nsight Systems is.

NVCC ?= nvcc
NVCCFLAGS ?= -g -O2 -arch=sm_80 -Xcompiler -ffile-prefix-map=$(CURDIR)=.
OFFLOAD_CC ?= $(CC)
OFFLOAD_FLAGS ?= -fopenmp -foffload=nvptx-none -foffload-options=nvptx-none=-march=sm_80 \
	-fcf-protection=none -fno-stack-protector -no-pie
CUDA_STUBS = $(dir $(shell command -v $(NVCC)))../lib64/stubs
OPENMPI5_FLAGS = -I$(OPENMPI5)/include -L$(OPENMPI5)/lib -Xlinker -rpath=$(OPENMPI5)/lib

GPU := $(BUILD)/gpu
GPU_PROGRAMS := $(foreach program,workload mistakes conformance,$(GPU)/$(program)-static $(GPU)/$(program)-shared) \
	$(GPU)/workload-per-thread $(GPU)/spin-static $(GPU)/offload $(GPU)/nccl-allreduce \
	$(if $(OPENMPI5),$(GPU)/mpi-device-reduce $(GPU)/ucx-hooks-static $(GPU)/ucx-hooks-shared)

# Plain nvcc links the static runtime.
runtime_flags = $(if $(filter %-static,$@),,-cudart shared) $(if $(filter %-per-thread,$@),--default-stream per-thread)

$(GPU)/workload-%: tests/gpu/workload.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $<

$(GPU)/mistakes-%: tests/gpu/mistakes.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $<

$(GPU)/spin-%: tests/gpu/spin.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $<

$(GPU)/conformance-%: $(wildcard tests/sim/conformance/*.c) tests/sim/conformance/kernel/gpu.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $^ -L$(CUDA_STUBS) -lcuda

$(GPU)/offload: tests/gpu/offload.c | $(GPU)
	$(OFFLOAD_CC) -g -O2 -ffile-prefix-map=$(CURDIR)=. $(OFFLOAD_FLAGS) -o $@ $<

$(GPU)/nccl-allreduce: tests/gpu/nccl_allreduce.c | $(GPU)
	$(NVCC) $(NVCCFLAGS) -o $@ $< -lnccl

$(GPU)/mpi-device-reduce: tests/gpu/mpi_device_reduce.c | $(GPU)
	$(NVCC) $(NVCCFLAGS) -cudart shared -o $@ $< $(OPENMPI5_FLAGS) -lmpi

$(GPU)/ucx-hooks-%: tests/gpu/ucx_hooks.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $< $(OPENMPI5_FLAGS) -lucm -lucs

$(GPU):
	mkdir -p $@

include $(filter-out tests/gpu/gpu.mk,$(wildcard tests/gpu/*.mk))

.PHONY: gpu-programs test-gpu
gpu-programs: all $(GPU_PROGRAMS)

test-gpu: gpu-programs
	BUILD=$(abspath $(BUILD)) bats tests/gpu
