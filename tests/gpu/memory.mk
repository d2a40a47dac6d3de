# The programs of memory.bats: the simulator's scenarios, built by nvcc.

GPU_PROGRAMS += $(GPU)/memory-static $(GPU)/memory-shared

$(GPU)/memory-%: tests/gpu/memory.cu $(MEMORY_SOURCES) | $(GPU)
	$(NVCC) $(NVCCFLAGS) -D_GNU_SOURCE $(runtime_flags) -o $@ $(filter-out %.h,$^) -L$(CUDA_STUBS) -lcuda
