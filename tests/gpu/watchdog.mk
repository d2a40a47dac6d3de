GPU_PROGRAMS += $(GPU)/watchdog-static $(GPU)/watchdog-shared

$(GPU)/watchdog-%: tests/gpu/watchdog.cu | $(GPU)
	$(NVCC) $(NVCCFLAGS) $(runtime_flags) -o $@ $<
