# make study, make picture and make chart, and the linters of their scripts.

PYTHON ?= /usr/bin/python3
STUDY_DIVS ?= 3 5 7
STUDY_RANKS ?= 1 2
STUDY_BACKENDS ?= cpu $(if $(filter 1,$(OPENCL)),opencl)

study-deps:
	@$(PYTHON) -c 'import matplotlib' 2>/dev/null || \
	    $(MAKE) --no-print-directory deps PACKAGES=python3-matplotlib

study: $(BUILD)/examples/structures study-deps
	$(PYTHON) mk/study.py $< $(BUILD)/study --mpiexec '$(MPIEXEC)' --divs $(STUDY_DIVS) \
	    --ranks $(STUDY_RANKS) --backends $(STUDY_BACKENDS)

picture: $(BUILD)/examples/structures study-deps
	$(MPIEXEC) -n 6 $< lbeam --div 5 --vtk $(BUILD)/lbeam.vtk
	$(PYTHON) mk/picture.py $(BUILD)/lbeam.vtk docs/images/structure.png
	$(MPIEXEC) -n 2 $< lbeam --div 3 --modes 6 --vtk $(BUILD)/modes.vtk
	$(PYTHON) mk/picture.py $(BUILD)/modes.vtk docs/images/modes.png

chart: study-deps
	$(PYTHON) mk/chart.py docs/performance.md docs/images/speed.png

# Debian 12 has no ruff, and its matplotlib has no type annotations, so these come from PyPI.
linters := $(BUILD)/lint/venv/bin
$(linters)/mypy: mk/lint-requirements.txt
	$(call show,PIP) $(PYTHON) -m venv $(dir $(linters)) && $(linters)/pip install -q -r $<
	$(Q)touch $@

lint: $(BUILD)/lint/python.ok
$(BUILD)/lint/python.ok: $(wildcard mk/*.py test/calculix/*.py) mk/ruff.toml $(linters)/mypy
	$(call show,LINT) $(linters)/ruff check -q --config mk/ruff.toml --no-cache $(filter %.py,$^)
	$(Q)$(linters)/ruff format -q --config mk/ruff.toml --no-cache --diff $(filter %.py,$^)
	$(Q)$(linters)/mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy $(filter %.py,$^)
	$(Q)touch $@

.PHONY: study study-deps picture chart
