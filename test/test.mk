# Tests, benchmarks and linters. test/test_NAME.c and test/test_NAME.sh are the test NAME.

# These test the build rather than the solver, and need no MPI but for `install`.
build_tests := abi headers install reference runner serial
ifneq ($(MPI),1)
TESTS ?= $(filter-out install,$(build_tests))
endif
TESTS ?= $(patsubst test/test_%,%,$(basename $(wildcard test/test_*.c test/test_*.sh)))
support := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard test/support/*.c))
test_programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(patsubst %,test/test_%.c,$(subst oclgrind,backend wide,$(TESTS)))))
benchmarks := $(patsubst %.c,$(BUILD)/%,$(filter-out test/bench/gpu_report% %/gamg.c %/scaling.c,$(wildcard test/bench/*.c)))

$(BUILD)/obj/test/%.o: flags = -Isrc -Itest -DHAVE_OPENCL=$(OPENCL) -DHAVE_METIS=$(METIS)

# Tests link the objects, so that they can reach inside. A line "// wraps: f g" in a test's source
# sends the library's calls of f and g to its __wrap_f and __wrap_g.
$(BUILD)/test/test_%: $(BUILD)/obj/test/test_%.o $(support) $(objects)
	$(link) -lcmocka -pthread $(addprefix -Wl$(comma)--wrap=,$(shell sed -n 's|^// wraps:||p' test/test_$*.c))
$(BUILD)/test/bench/%: $(BUILD)/obj/test/bench/%.o $(filter-out %/harness.o,$(support)) $(objects)
	$(link)

test: all $(examples) $(test_programs)
	@BUILD=$(BUILD) OUT=$(OUT) MPI=$(MPI) METIS=$(METIS) OPENCL=$(OPENCL) CC='$(CC)' CXX='$(CXX)' \
	    MPICC='$(MPICC)' MPIEXEC='$(MPIEXEC)' MPI_CFLAGS='$(MPI_CFLAGS)' HEADERS='$(headers)' \
	    test/run $(TESTS)

# Debian would make Open MPI the default once it is installed, unless MPICH was chosen by hand.
multiarch = $(shell $(CC) -print-multiarch)
openmpi-deps: deps
	$(sudo) update-alternatives --set mpi /usr/bin/mpicc.mpich
	$(sudo) update-alternatives --set mpirun /usr/bin/mpirun.mpich
	$(sudo) update-alternatives --set mpi-$(multiarch) /usr/include/$(multiarch)/mpich
	@$(MAKE) --no-print-directory deps MORE_PACKAGES='openmpi-bin libopenmpi-dev'
	test /usr/bin/mpicc -ef /usr/bin/mpicc.mpich -a /usr/bin/mpiexec -ef /usr/bin/mpiexec.mpich
test-openmpi: openmpi-deps
	@$(MAKE) --no-print-directory test MPICC=mpicc.openmpi MPIEXEC=mpiexec.openmpi \
	    BUILD=$(BUILD)/openmpi OUT=$(BUILD)/openmpi/lib

# The kernels are one source for all instruction sets, and slow to compile like this.
# LeakSanitizer can crash on a loaded library's thread-local storage, unless it does not track that.
sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	@RANKS=2 HWLOC_PLUGINS_PATH=/nonexistent ASAN_OPTIONS=intercept_tls_get_addr=0 \
	    LSAN_OPTIONS=suppressions=$(CURDIR)/test/leaks.supp:print_suppressions=0 $(MAKE) test \
	    BUILD=$(BUILD)/sanitize OUT=$(BUILD)/sanitize/lib CFLAGS='-O1 -g1 $(sanitizers)' \
	    CPPFLAGS=-DBASELINE_ONLY \
	    TESTS='$(filter-out $(build_tests) fortran% oclgrind $(SKIP),$(TESTS))'

# mk/petsc.mk adds the comparison with GAMG.
bench: $(benchmarks)
	@for program in $^; do printf '\n%s\n' $$program; $(MPIEXEC) -n 2 $$program || exit; done

RANKS ?= 1 8 16 32
bench-ranks: $(BUILD)/test/bench/scaling
	@for model in box bar; do for ranks in $(RANKS); do $(MPIEXEC) -n $$ranks $< $$model || exit; done; done

# The analyser's usual budget for a function would make it the longest part of CI.
analyzer := -Xclang -analyzer-config -Xclang max-nodes=20000
c_files := $(shell find include src test examples mk -name '*.[ch]')
lint: $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c,$(c_files)))
	clang-format --dry-run --Werror $(c_files) $(wildcard cl/*.cl)
$(BUILD)/lint/%.ok: % $(filter %.h,$(c_files)) .clang-tidy
	$(call show,LINT) $(CC) $(language) $(warnings) -Werror -Isrc -Itest -DHAVE_OPENCL=1 -DHAVE_METIS=1 -fsyntax-only $<
	$(Q)clang-tidy --quiet $< -- $(analyzer) $(language) -Isrc -Itest -DHAVE_OPENCL=1 -DHAVE_METIS=1 2>$@.log
	$(Q)touch $@

.PHONY: test openmpi-deps test-openmpi sanitize bench bench-ranks lint
