# make               the libraries in lib/, and the command in build/bin/
# make deps          install the Debian or Ubuntu packages that are missing
# make demo          solve a cantilever on two ranks
# make install       under PREFIX; also uninstall, and dist for a source archive
# make test          the tests; TESTS="solve forms" picks some
# make test-openmpi  the tests with Debian's Open MPI, which it installs
# make test-petsc    the PETSc plug-in's tests; also test-fenicsx; see docs/petsc.md
# make test-python   the Python package's tests; also bench-python. See docs/python.md
# make calculix      CalculiX on this library, in build/calculix/; also test-calculix, bench-calculix
# make sanitize      the tests under AddressSanitizer and UBSan; SKIP leaves some out
# make lint          clang-format, clang-tidy, the compiler with -Werror, ruff and mypy
# make abi-check     compare the interface with lib/saamg.abi; abi-baseline renews that
# make reference     write docs/reference.md from the headers and the library's tables
# make fuzz          libFuzzer on the file readers and the option parser
# make bench         the benchmarks; bench-ranks counts memory and messages on up to 32 ranks
# make study         time three structures over sizes, ranks and backends, and plot the results
# make registers     list each kernel's registers and spills on NVIDIA and AMD, without a GPU
# Settings go on the command line or in config.mk; docs/install.md lists them.
BUILD := build
OUT := lib
-include config.mk

MPI ?= 1
METIS ?= 1
OPENCL ?= 1
CFLAGS ?= -O2 -g
MPICC ?= $(if $(shell command -v mpicc.mpich),mpicc.mpich,mpicc)
MPIEXEC ?= $(patsubst %$(notdir $(MPICC)),%$(subst mpicc,mpiexec,$(notdir $(MPICC))),$(MPICC))
PREFIX ?= /usr/local
DESTDIR ?=
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
VERSION := $(shell sed -n 's/^.define SAAMG_VERSION_[A-Z]* //p' include/saamg.h | paste -sd. -)
goals := $(filter-out deps,$(MAKECMDGOALS))

# Without this, `make deps demo` would choose its tools before they are installed.
ifneq ($(and $(filter deps,$(MAKECMDGOALS)),$(goals)),)
$(goals): after-deps ; @:
after-deps: deps
	@$(MAKE) --no-print-directory $(goals)
.PHONY: $(MAKECMDGOALS) after-deps
else

Q := $(if $(V),,@)
show = $(if $(V),,@printf '  %-5s %s\n' $(1) $@;) mkdir -p $(@D);

comma := ,

ifeq ($(MPI),1)
mpi_line := $(shell $(MPICC) -show 2>/dev/null)
MPI_CFLAGS ?= $(patsubst -I%,-isystem %,$(filter -I%,$(mpi_line)))
MPI_LIBS ?= $(filter -L% -l% -Wl$(comma)-rpath% -Wl$(comma)/%,$(mpi_line))
libs := $(MPI_LIBS)
left_out := src/comm/serial/% src/cli/world_serial.c
else
libs :=
left_out := %_mpi.c %_mpi.h examples/cantilever.c examples/structures/%
endif
ifeq ($(METIS),1)
libs += -lmetis
left_out += src/direct/ordering_absent.c src/partition/kway_absent.c
else
left_out += $(wildcard src/*/*_metis.c)
endif
ifeq ($(OPENCL),1)
libs += -lOpenCL
left_out += src/backend/opencl_absent.c src/api/buffers_absent.c
embedded := $(BUILD)/obj/cl_sources.o
else
left_out += src/backend/opencl/% src/api/buffers_opencl.c
endif
libs += -lz -fopenmp -lm
files = $(filter-out $(left_out),$(wildcard $(1)))

# Open MPI's launcher (4, then 5) refuses root, and more ranks than cores. MPICH ignores these.
export OMPI_ALLOW_RUN_AS_ROOT := 1
export OMPI_ALLOW_RUN_AS_ROOT_CONFIRM := 1
export OMPI_MCA_rmaps_base_oversubscribe := 1
export PRTE_MCA_rmaps_default_mapping_policy := :oversubscribe

warnings := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wno-missing-field-initializers -Wno-psabi
language := -std=c11 -fopenmp -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -Iinclude $(MPI_CFLAGS)
compile = $(CC) $(language) $(warnings) $(CPPFLAGS) $(CFLAGS) -MMD -MP
library_flags := -Isrc -fPIC -fvisibility=hidden -fno-math-errno

isas := baseline $(if $(filter -DBASELINE_ONLY,$(CPPFLAGS)),,\
                   $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512))
flags_avx2 := -mavx2 -mfma
flags_avx512 := -mavx2 -mfma -mavx512f -mavx512vl

headers := $(call files,include/*.h)
sources := $(filter-out src/calculix/% src/cli/% src/petsc/%,$(call files,src/*/*.c src/*/*/*.c))
kernels := $(filter %_kernels.c,$(sources))
objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(kernels),$(sources))) $(embedded) \
           $(foreach isa,$(isas),$(kernels:%.c=$(BUILD)/obj/%.$(isa).o))
cli_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(call files,src/cli/*.c))
examples := $(patsubst %.c,$(BUILD)/%,$(call files,examples/*.c))
structures_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(call files,examples/structures/*.c))

all:: $(OUT)/libsaamg.so $(OUT)/libsaamg.a $(BUILD)/bin/saamg
all:: $(if $(structures_objects),$(BUILD)/examples/structures)

# Objects depend on this file, which changes when the settings do.
settings := $(compile) $(LDFLAGS) $(libs)
$(BUILD)/settings: FORCE
	@mkdir -p $(@D); echo '$(settings)' | cmp -s - $@ || echo '$(settings)' >$@

$(BUILD)/obj/%.o: %.c $(BUILD)/settings
	$(call show,CC) $(compile) $(flags) -c $< -o $@
$(objects): flags = $(library_flags)

define isa_rule
$(BUILD)/obj/%.$(1).o: %.c $(BUILD)/settings
	$$(call show,CC) $$(compile) $$(flags) -DISA=$(1) $(flags_$(1)) -ffp-contract=fast -c $$< -o $$@
endef
$(foreach isa,$(isas),$(eval $(call isa_rule,$(isa))))

$(BUILD)/obj/cl_sources.o: $(wildcard cl/*.cl) src/element/formulas.h src/backend/midside.h \
                           $(BUILD)/settings
	$(call show,EMBED) cl/embed.sh $(filter %.cl %.h,$^) | $(CC) $(CFLAGS) $(flags) -xc -c - -o $@

link_library = $(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) \
    -Wl,--version-script=lib/saamg.map $(filter %.o,$^) $(libs) -o $@
$(OUT)/libsaamg.so.1: $(objects) lib/saamg.map
	$(link_library)
$(OUT)/libsaamg.so: $(OUT)/libsaamg.so.1
	$(Q)ln -sf $(<F) $@

# One object whose inner names are local, so that they cannot clash with the host program's.
$(OUT)/libsaamg.a: $(objects)
	$(call show,AR) $(CC) -r -nostdlib $^ -o $(BUILD)/obj/saamg.o
	$(Q)objcopy --localize-hidden $(BUILD)/obj/saamg.o
	$(Q)rm -f $@; $(AR) rcs $@ $(BUILD)/obj/saamg.o

link = $(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(libs) -o $@
$(BUILD)/bin/saamg: $(cli_objects) $(OUT)/libsaamg.a
	$(link)
$(BUILD)/examples/%: $(BUILD)/obj/examples/%.o $(OUT)/libsaamg.a
	$(link)
$(BUILD)/examples/structures: $(structures_objects) $(OUT)/libsaamg.a
	$(link)

demo: all $(BUILD)/examples/cantilever
	$(MPIEXEC) -n 2 $(BUILD)/examples/cantilever

include test/test.mk
include test/fuzz/fuzz.mk
include $(wildcard mk/*.mk)

clean:
	rm -rf $(BUILD) $(OUT)/libsaamg*

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
.SECONDARY:
.DELETE_ON_ERROR:
.PHONY: all demo clean FORCE
endif

# With only goals that build, `make deps` leaves out what the tests need.
PACKAGES := gcc libc6-dev binutils pkg-config mpich libmpich-dev libmetis-dev ocl-icd-opencl-dev \
            zlib1g-dev
ifneq ($(filter-out all demo install calculix,$(or $(goals),test)),)
PACKAGES += g++ gfortran cmake dpkg-dev git libcmocka-dev locales pocl-opencl-icd oclgrind
endif
PACKAGES += $(if $(findstring calculix,$(goals)),gfortran dpkg-dev libarpack2-dev liblapack-dev) \
            $(if $(findstring -calculix,$(goals)),calculix-ccx python3 time) \
            $(if $(filter bench-calculix,$(goals)),gmsh)
sudo = $(if $(filter 0,$(shell id -u)),,sudo)
deps:
	@missing=$$(for p in $(PACKAGES) $(MORE_PACKAGES); do \
	    dpkg-query -W -f '$${Status}' $$p 2>/dev/null | grep -q 'ok installed' || echo $$p; done); \
	[ -z "$$missing" ] || { $(sudo) apt-get update && \
	    $(sudo) env DEBIAN_FRONTEND=noninteractive apt-get install -y $$missing; }
.PHONY: deps
