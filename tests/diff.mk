# Case D, and the programs that the tests of `p2ptrace diff` compare.

CASES_DIR := $(BUILD)/tests/cases
DIFF_MPIS := openmpi mpich
# Not CFLAGS: the tests need these programs' lines.
DIFF_C_FLAGS = $(LANGUAGE) $(WARNINGS) $(WERROR) -O1 -g -Itests/sim/include -L$(SIM_DIR)

# $(call collective_library,AGE,VERSION,HAS_OFFLOAD): one release of case D's library, for each MPI.
define collective_library
$(CASES_DIR)/$1/libhcoll.%.so.1: tests/cases/in_place_hang_library.c $(SIM_LIBRARIES)
	@mkdir -p $$(@D)
	mpicc.$$* $$(DIFF_C_FLAGS) -DHAS_OFFLOAD=$3 -shared -fPIC -Wl,--build-id,-soname,$$(@F) $$< -o $$@.$2 -lcuda
	ln -sf $$(@F).$2 $$@
endef
$(eval $(call collective_library,old,4,0))
$(eval $(call collective_library,new,8,1))

# A RUNPATH, so that LD_LIBRARY_PATH can choose the old release.
IN_PLACE_HANG_PROGRAMS := $(addprefix $(CASES_DIR)/in-place-hang-,$(DIFF_MPIS))
$(IN_PLACE_HANG_PROGRAMS): $(CASES_DIR)/in-place-hang-%: tests/cases/in_place_hang.c \
		$(CASES_DIR)/new/libhcoll.%.so.1 $(CASES_DIR)/old/libhcoll.%.so.1
	mpicc.$* $(DIFF_C_FLAGS) $< -o $@ $(word 2,$^) -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/new' -lcudart \
		-Wl,-rpath-link,$(SIM_DIR)

$(CASES_DIR)/peer-enable-fortran: tests/cases/peer_enable.f90 $(SIM_LIBRARIES)
	@mkdir -p $(@D)
	gfortran -Wall $(WERROR) -g $< -o $@ -L$(SIM_DIR) -lcudart

DIFF_DIR := $(BUILD)/tests/diff
DIFF_SOURCES := tests/programs/diff
DIFF_COMPILE = mkdir -p $(@D) && $(CC) $(DIFF_C_FLAGS) -I. $< -o $@

$(DIFF_DIR)/exchange-c-%: $(DIFF_SOURCES)/exchange.c
	$(MPI_COMPILE)

$(DIFF_DIR)/exchange-f08-%: $(DIFF_SOURCES)/exchange.f90
	$(MPI_FORTRAN)

$(DIFF_DIR)/seeded $(DIFF_DIR)/scenes: $(DIFF_DIR)/%: $(DIFF_SOURCES)/%.c $(SIM_LIBRARIES)
	$(DIFF_COMPILE) -lcudart -pthread

$(DIFF_DIR)/scenes-static: $(DIFF_SOURCES)/scenes.c $(SIM_LIBRARIES)
	$(DIFF_COMPILE) -lcudart_static -ldl -pthread

$(DIFF_DIR)/liblanguage.so: $(DIFF_SOURCES)/language.c $(SIM_LIBRARIES)
	$(DIFF_COMPILE) -shared -fPIC -lcudart

$(DIFF_DIR)/scenes-language: $(DIFF_SOURCES)/scenes.c $(DIFF_DIR)/liblanguage.so
	$(DIFF_COMPILE) -DLANGUAGE -L$(@D) -llanguage -Wl,-rpath,'$$ORIGIN' -lcudart -pthread

$(DIFF_DIR)/libcourier.so: $(DIFF_SOURCES)/courier.c
	mkdir -p $(@D) && mpicc.mpich $(DIFF_C_FLAGS) -shared -fPIC $< -o $@

$(DIFF_DIR)/libcublas.so: $(DIFF_SOURCES)/blas.c $(SIM_LIBRARIES)
	$(DIFF_COMPILE) -shared -fPIC -lcudart

$(DIFF_DIR)/player: $(DIFF_SOURCES)/player.c $(DIFF_DIR)/libcourier.so $(DIFF_DIR)/libcublas.so
	mpicc.mpich $(DIFF_C_FLAGS) $< -o $@ -Wl,--disable-new-dtags,-rpath,'$$ORIGIN' -L$(@D) -l:libcublas.so \
		-lnccl -lcudart -ldl -pthread -Wl,-rpath-link,$(SIM_DIR)

DIFF_PROGRAMS := $(IN_PLACE_HANG_PROGRAMS) $(CASES_DIR)/peer-enable-fortran $(addprefix $(DIFF_DIR)/,player seeded scenes \
	scenes-static scenes-language $(addprefix exchange-c-,$(DIFF_MPIS)) $(addprefix exchange-f08-,$(DIFF_MPIS)))
TEST_PROGRAMS += $(DIFF_PROGRAMS)
