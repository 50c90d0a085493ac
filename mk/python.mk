# The Python package: the library that pip builds for it, make test-python and make bench-python.

# The package reads no files, so its library leaves them out and needs no zlib.
python_library := $(BUILD)/python/libsaamg.so
$(python_library): $(filter-out $(addprefix $(BUILD)/obj/src/,io/% api/files.o api/replay.o),$(objects))
	$(call show,LD) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-Bsymbolic $^ $(filter-out -lz,$(libs)) -o $@
python-library: $(python_library)
	@echo $(abspath $<)

# Prints MPI=1 or MPI=0, and so on, for what this machine has.
python_probe = $(if $(filter 1,$($(1))),CC='$(CC) $(language) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)' \
    sh src/python/probe.sh $(2) $(3) $(4),false) && echo $(1)=1 || echo $(1)=0
python-features:
	@$(call python_probe,MPI,mpi.h,MPI_Initialized,$(MPI_LIBS))
	@$(call python_probe,METIS,metis.h,METIS_NodeND,-lmetis)
	@$(call python_probe,OPENCL,CL/cl.h,clGetPlatformIDs,-lOpenCL)

# The wheel of mpi4py looks for MPICH under a name that Debian does not give it.
python_tools := $(BUILD)/python/venv/bin
$(python_tools)/pytest: test/python/requirements.txt
	$(call show,PIP) $(PYTHON) -m venv $(dir $(python_tools)) && $(python_tools)/pip install -q --no-compile -r $<
	$(Q)ln -sf $$($(CC) -print-file-name=libmpich.so.12) $(python_tools)/../lib/libmpi.so.12
	$(Q)touch $@

# The package as a wheel would hold it, on the objects of this build.
python_site := $(abspath $(BUILD)/python/site)
$(python_site)/saamg/libsaamg.so: $(python_library) $(wildcard src/python/saamg/*.py)
	$(call show,COPY) rm -f $(@D)/*.py; cp $^ $(@D)
python_run := PYTHONPATH=$(python_site):test/python PYTHONPYCACHEPREFIX=$(abspath $(BUILD)/python/cache) \
              PYTHONDONTWRITEBYTECODE= $(python_tools)/python

test-python: $(python_site)/saamg/libsaamg.so $(python_tools)/pytest
	@MPI=$(MPI) METIS=$(METIS) OPENCL=$(OPENCL) MPIEXEC='$(MPIEXEC)' OMP_WAIT_POLICY=passive \
	    LD_LIBRARY_PATH=$(abspath $(python_tools)/../lib)$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH} \
	    $(python_run) -m pytest -q -p no:cacheprovider test/python $(PYTEST_FLAGS)

$(BUILD)/python/bench_library: test/python/bench_library.c $(python_library)
	$(call show,CC) $(compile) $(LDFLAGS) $< $(abspath $(python_library)) -o $@
bench-python: $(python_site)/saamg/libsaamg.so $(python_tools)/pytest $(BUILD)/python/bench_library
	$(Q)$(python_tools)/pip install -q pyamg pypardiso
	$(python_run) test/python/bench_binding.py $(BUILD)/python/bench_library
	$(python_run) test/python/bench_peers.py

python_sources := $(wildcard src/python/*.py src/python/saamg/*.py)
python_files := $(python_sources) $(wildcard test/python/*.py examples/*.py)
lint: $(BUILD)/lint/package.ok
$(BUILD)/lint/package.ok: $(python_files) mk/ruff.toml $(BUILD)/lint/venv/bin/mypy $(python_tools)/pytest
	$(call show,LINT) $(linters)/ruff check -q --config mk/ruff.toml --no-cache $(python_files)
	$(Q)$(linters)/ruff format -q --config mk/ruff.toml --no-cache --diff $(python_files)
	$(Q)$(linters)/mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy_package \
	    --python-executable $(python_tools)/python $(python_sources)
	$(Q)touch $@

.PHONY: python-library python-features test-python bench-python
