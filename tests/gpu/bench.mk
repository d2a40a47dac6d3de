# `make bench-gpu`: needs what `make test-gpu` does, and Open MPI, PyTorch and Nsight Systems.

BENCH_GPU_PROGRAMS := $(GPU)/bench-calls-static $(GPU)/bench-calls-shared
GPU_PROGRAMS += $(BENCH_GPU_PROGRAMS)

$(GPU)/bench-calls-%: tests/bench/gpu_calls.cu $(BENCH_TIMING) | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -DOMPI_SKIP_MPICXX -o $@ $(filter-out %.h,$^) $$(pkg-config --cflags --libs ompi-c)

.PHONY: bench-gpu
bench-gpu: all $(BENCH_GPU_PROGRAMS)
	@python3 -B tests/bench/gpu.py $(BUILD) calls
	@python3 -B tests/bench/gpu.py $(BUILD) torch
