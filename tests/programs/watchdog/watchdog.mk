# The watchdog's tests.

WATCHDOG := $(BUILD)/tests/watchdog
WATCHDOG_SOURCES := tests/programs/watchdog
WATCHDOG_PROGRAMS := $(addprefix $(WATCHDOG)-,O0 O2 frame-pointers address thread)

$(WATCHDOG)-O0: private WATCHDOG_STYLE := -O0
$(WATCHDOG)-O2: private WATCHDOG_STYLE := -O2
$(WATCHDOG)-frame-pointers: private WATCHDOG_STYLE := -O2 -fno-omit-frame-pointer -fcf-protection -fstack-clash-protection
$(WATCHDOG)-address: private WATCHDOG_STYLE := -O1 -fsanitize=address
$(WATCHDOG)-thread: private WATCHDOG_STYLE := -O1 -fsanitize=thread

$(WATCHDOG_PROGRAMS): $(addprefix $(WATCHDOG_SOURCES)/,stalls.c guest.c hazards.c endings.c rig.c rig.h) \
		$(addprefix tests/programs/recorder/,main.c scenarios.h) $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) $(WATCHDOG_STYLE) -lcudart -ldl -pthread

$(WATCHDOG)-plugin.so $(WATCHDOG)-preempted.so: $(WATCHDOG)-%.so: $(WATCHDOG_SOURCES)/%.c
	$(COMPILE_PROGRAM) -O2 -shared -fPIC

$(WATCHDOG)-early.so: $(WATCHDOG_SOURCES)/early.c $(SIM_LIBRARIES)
	$(COMPILE_PROGRAM) -O0 -shared -fPIC -lcudart

$(WATCHDOG)-ranks-%: $(WATCHDOG_SOURCES)/ranks.c
	$(MPI_COMPILE)

$(WATCHDOG)-fortran-%: $(WATCHDOG_SOURCES)/crash.f90
	$(MPI_FORTRAN) -O0

TEST_PROGRAMS += $(WATCHDOG_PROGRAMS) $(WATCHDOG)-plugin.so $(WATCHDOG)-early.so $(WATCHDOG)-preempted.so \
	$(foreach mpi,openmpi mpich,$(WATCHDOG)-ranks-$(mpi) $(WATCHDOG)-fortran-$(mpi))
