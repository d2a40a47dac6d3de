# The programs of kinds.bats.

GPU_PROGRAMS += $(GPU)/kinds-static $(GPU)/kinds-shared

$(GPU)/kinds-%: tests/programs/kinds/kinds.c | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $< -L$(CUDA_STUBS) -lcuda
