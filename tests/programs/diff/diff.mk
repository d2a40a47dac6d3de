# The programs that the tests of `p2ptrace diff` compare.

DIFF_DIR := $(BUILD)/tests/diff
DIFF_SOURCES := tests/programs/diff

$(DIFF_DIR)/exchange-c-%: $(DIFF_SOURCES)/exchange.c
	$(MPI_COMPILE)

$(DIFF_DIR)/exchange-f08-%: $(DIFF_SOURCES)/exchange.f90
	$(MPI_FORTRAN)

$(DIFF_DIR)/seeded $(DIFF_DIR)/scenes: $(DIFF_DIR)/%: $(DIFF_SOURCES)/%.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -lcudart -pthread

$(DIFF_DIR)/scenes-static: $(DIFF_SOURCES)/scenes.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -lcudart_static -ldl -pthread

$(DIFF_DIR)/liblanguage.so: $(DIFF_SOURCES)/language.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -shared -fPIC -lcudart

$(DIFF_DIR)/scenes-language: $(DIFF_SOURCES)/scenes.c $(DIFF_DIR)/liblanguage.so
	$(COMPILE_PROGRAM) -DLANGUAGE -L$(@D) -llanguage -Wl,-rpath,'$$ORIGIN' -lcudart -pthread

$(DIFF_DIR)/libcourier.so: $(DIFF_SOURCES)/courier.c
	$(call compile_program_with,mpicc.mpich) -shared -fPIC

$(DIFF_DIR)/libcublas.so: $(DIFF_SOURCES)/blas.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -shared -fPIC -lcudart

$(DIFF_DIR)/player: $(DIFF_SOURCES)/player.c $(DIFF_DIR)/libcourier.so $(DIFF_DIR)/libcublas.so
	$(call compile_program_with,mpicc.mpich) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN' -L$(@D) -l:libcublas.so \
		-lnccl -lcudart -ldl -pthread -Wl,-rpath-link,$(SIM_DIR)

TEST_PROGRAMS += $(addprefix $(DIFF_DIR)/,player seeded scenes scenes-static scenes-language \
	$(foreach mpi,openmpi mpich,exchange-c-$(mpi) exchange-f08-$(mpi)))
