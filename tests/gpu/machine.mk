GPU_PROGRAMS += $(GPU)/machine-static $(GPU)/machine-shared

$(GPU)/machine-%: tests/gpu/machine.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $< -L$(CUDA_STUBS) -lcuda
