# The PETSc plug-in, make test-petsc and make test-fenicsx. It is built if pkg-config finds a PETSc that it
# can use, with the same MPI as the library: PETSc's header refuses any other. PETSC=0 leaves it out.

PKG_CONFIG ?= pkg-config
PETSC_PACKAGE ?= PETSc
FENICSX_PYTHON ?= $(firstword $(wildcard $(dir $(MPICC))python3) python3)
petsc_found := $(and $(filter 1,$(MPI)),$(filter-out 0,$(or $(PETSC),1)),\
                     $(shell $(PKG_CONFIG) --exists $(PETSC_PACKAGE) 2>/dev/null && echo 1))
ifneq ($(petsc_found),)
petsc_flags := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PETSC_PACKAGE)))
petsc_libs := $(shell $(PKG_CONFIG) --libs $(PETSC_PACKAGE))
petsc_libs += $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,$(filter -L%,$(petsc_libs)))
petsc_probe := $(CC) $(language) $(petsc_flags) -E src/petsc/plugin.h
PETSC ?= $(shell $(petsc_probe) >/dev/null 2>&1 && echo 1)
endif

plugin := $(OUT)/libsaamg_petsc.so
petsc_sources := $(wildcard src/petsc/*.c test/petsc/*.c) test/bench/gamg.c
petsc_lint := $(petsc_sources:%=$(BUILD)/lint/%.ok)

$(BUILD)/lint/python.ok: examples/fenicsx_beam.py

uninstall::
	rm -f '$(DESTDIR)$(LIBDIR)/$(notdir $(plugin))'

ifeq ($(and $(petsc_found),$(PETSC)),1)
all:: $(plugin)

$(BUILD)/petsc_settings: FORCE
	@mkdir -p $(@D); echo '$(petsc_flags) $(petsc_libs)' | cmp -s - $@ || echo '$(petsc_flags) $(petsc_libs)' >$@
$(petsc_sources:%.c=$(BUILD)/obj/%.o): $(BUILD)/petsc_settings
$(petsc_sources:%.c=$(BUILD)/obj/%.o): flags = $(petsc_flags) -Itest -fPIC -fvisibility=hidden
$(petsc_lint): language += $(petsc_flags)

# It holds a private copy of the library, so an installed one with another MPI is never loaded.
$(plugin): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard src/petsc/*.c)) $(OUT)/libsaamg.a
	$(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--exclude-libs,ALL $^ $(petsc_libs) $(libs) -o $@

install:: $(plugin)
	install -d '$(DESTDIR)$(LIBDIR)'
	install -m 755 $(plugin) '$(DESTDIR)$(LIBDIR)'

petsc_tests := $(addprefix $(BUILD)/test/petsc/,dm failures mistakes recovery solves stalls)
$(petsc_tests): $(BUILD)/%: $(BUILD)/obj/%.o $(addprefix $(BUILD)/obj/test/petsc/,driver.o truss.o)
	$(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(petsc_libs) $(MPI_LIBS) -lm -o $@
$(BUILD)/test/petsc/recovery: $(BUILD)/obj/src/petsc/rigid_body.o

$(BUILD)/obj/test/bench/gamg.o: flags += -Isrc
bench: $(BUILD)/test/bench/gamg
$(BUILD)/test/bench/gamg: private libs := $(petsc_libs) $(libs)

test-petsc: $(plugin) $(petsc_tests)
	@BUILD=$(BUILD) MPIEXEC='$(MPIEXEC)' PLUGIN=$(plugin) test/petsc/run

test-fenicsx: $(plugin)
	PETSC_OPTIONS="-dll_append $(abspath $(plugin)) $$PETSC_OPTIONS" OMP_NUM_THREADS=1 \
	    $(MPIEXEC) -n 2 $(FENICSX_PYTHON) examples/fenicsx_beam.py $(FENICSX_FLAGS)
else
# Without PETSc's headers, lint can only check the format of these.
$(petsc_lint): ; @:

ifneq ($(petsc_found),)
all::
	@echo 'The PETSc plug-in is left out; make test-petsc says why.'
endif
test-petsc test-fenicsx:
	@$(if $(petsc_found),$(petsc_probe) >/dev/null;) \
	    echo 'No usable PETSc: set PKG_CONFIG_PATH, and MPICC to the one that PETSc was built with.' >&2; false
endif

.PHONY: test-petsc test-fenicsx
