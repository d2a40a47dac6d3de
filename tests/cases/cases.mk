# The five cases of docs/cases/.

CASES_DIR := $(BUILD)/tests/cases
with_each_runtime = $(BUILD)/tests/$1-shared $(BUILD)/tests/$1-static
IN_PLACE_HANG_PROGRAMS := $(addprefix $(CASES_DIR)/in-place-hang-,openmpi mpich)
TEST_PROGRAMS += $(foreach case,peer-enable no-peer-access rank-to-gpu shared-array,$(call with_each_runtime,$(case))) \
	$(CASES_DIR)/peer-enable-fortran $(IN_PLACE_HANG_PROGRAMS)

$(call with_each_runtime,peer-enable): $(BUILD)/tests/peer-enable-%: tests/cases/peer_enable.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(LINK_RUNTIME_$*) -pthread

$(CASES_DIR)/peer-enable-fortran: tests/cases/peer_enable.f90 $(SIM_LIBRARIES)
	mkdir -p $(@D) && gfortran -Wall $(WERROR) -g $< -o $@ -L$(SIM_DIR) -lcudart

$(call with_each_runtime,no-peer-access): $(BUILD)/tests/no-peer-access-%: tests/cases/no_peer_access.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(LINK_RUNTIME_$*) -pthread

$(call with_each_runtime,rank-to-gpu): $(BUILD)/tests/rank-to-gpu-%: tests/cases/rank_to_gpu.c $(NODE_NAME_LIBRARY) \
		$(SIM_LIBRARIES)
	$(call compile_program_with,mpicc.mpich) $(LINK_RUNTIME_$*) -pthread

# $(call collective_library,AGE,VERSION,HAS_OFFLOAD): one release of case D's library, for each MPI.
define collective_library
$(CASES_DIR)/$1/libhcoll.%.so.1: tests/cases/in_place_hang_library.c $(SIM_LIBRARIES)
	$$(MPI_COMPILE) -O1 -DHAS_OFFLOAD=$3 -shared -fPIC -Wl,--build-id,-soname,$$(@F) -lcuda
	mv $$@ $$@.$2 && ln -s $$(@F).$2 $$@
endef
$(eval $(call collective_library,old,4,0))
$(eval $(call collective_library,new,8,1))

# A RUNPATH, so that LD_LIBRARY_PATH can choose the old release.
$(IN_PLACE_HANG_PROGRAMS): $(CASES_DIR)/in-place-hang-%: tests/cases/in_place_hang.c \
		$(CASES_DIR)/new/libhcoll.%.so.1 $(CASES_DIR)/old/libhcoll.%.so.1
	$(MPI_COMPILE) -O1 $(word 2,$^) -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/new' -lcudart -Wl,-rpath-link,$(SIM_DIR)

$(call with_each_runtime,shared-array): $(BUILD)/tests/shared-array-%: tests/cases/shared_array.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(LINK_RUNTIME_$*) -fopenmp
