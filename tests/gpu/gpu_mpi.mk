# The halo exchange: for a CUDA-aware Open MPI 5, and for the system's Open MPI, which is not.

GPU_PROGRAMS += $(GPU)/halo-unaware $(if $(OPENMPI5),$(GPU)/halo-static $(GPU)/halo-shared $(GPU)/halo-per-thread)

$(GPU)/halo-%: tests/gpu/halo.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $< $(OPENMPI5_FLAGS) -lmpi

$(GPU)/halo-unaware: tests/gpu/halo.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) -DOMPI_SKIP_MPICXX -o $@ $< $$(pkg-config --cflags --libs ompi-c)
