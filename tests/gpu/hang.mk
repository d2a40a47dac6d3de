GPU_PROGRAMS += $(GPU)/hangs

$(GPU)/hangs: $(addprefix tests/programs/hang/,gpus.c gpus.h job.c job.h) tests/programs/scenario.c | $(GPU)
	$(NVCC) $(NVCCFLAGS) -Xcompiler -O1 -cudart shared -I. -o $@ $(filter %.c,$^) -lnccl \
		$(shell pkg-config --cflags --libs ompi-c)
