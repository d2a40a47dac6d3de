# The programs of tests/gpu/setup.bats.

GPU_PROGRAMS += $(GPU)/setup-static $(GPU)/setup-shared

$(GPU)/setup-%: $(addprefix tests/programs/,setup/startup.c setup/steps.c scenario.c) | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $^ -L$(CUDA_STUBS) -lcuda
