# make calculix, test-calculix and bench-calculix; docs/calculix.md describes them.

ccx := $(BUILD)/calculix
CALCULIX_SOURCE ?= $(ccx)/source
CALCULIX_DECKS ?= $(ccx)/decks
CALCULIX_FLAGS ?= -O2
CALCULIX_STOCK ?= ccx

$(ccx)/source $(ccx)/decks:
	$(call show,APT) mk/calculix_fetch.sh $(@F) $@

# Only a second make knows the names of sources that the first one has fetched.
calculix: | $(CALCULIX_SOURCE)
	@$(MAKE) --no-print-directory $(ccx)/ccx

include $(wildcard $(CALCULIX_SOURCE)/Makefile.inc)
ccx_main := $(notdir $(wildcard $(CALCULIX_SOURCE)/ccx_*[0-9].c))
ccx_objects := $(patsubst %,$(ccx)/obj/%.o,$(sort $(SCCXF) $(filter-out spooles.c,$(SCCXC))))
adapter_objects := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard src/calculix/*.c))
ccx_hooks := $(shell sed -n 's/^void HOOK(\(.*\))$$/\1/p' src/calculix/hooks.c)

# Those of CalculiX's own Makefile.
ccx_defines := -DARCH=Linux -DSPOOLES -DARPACK -DMATRIXSTORAGE -DNETWORKOUT
ccx_settings := $(CC) $(FC) $(CALCULIX_FLAGS) $(ccx_defines) $(abspath $(CALCULIX_SOURCE))
$(ccx)/settings: FORCE
	@mkdir -p $(@D); echo '$(ccx_settings)' | cmp -s - $@ || echo '$(ccx_settings)' >$@

$(ccx)/include/FrontMtx.h $(ccx)/include/SymbFac.h:
	$(call show,GEN) touch $@
$(ccx)/include/prototypes.h: mk/calculix_prototypes.awk src/calculix/hooks.c $(ccx)/settings \
                             | $(CALCULIX_SOURCE)
	$(call show,GEN) awk -v names='$(ccx_hooks)' -f $< $(CALCULIX_SOURCE)/CalculiX.h >$@

# CalculiX counts on .and. to skip its second operand, which -O0 alone does not do.
$(ccx)/obj/%.f.o: $(CALCULIX_SOURCE)/%.f $(ccx)/settings
	$(call show,FC) $(FC) $(CALCULIX_FLAGS) -w -fallow-argument-mismatch -ffrontend-optimize -c $< -o $@
$(ccx)/obj/%.c.o: $(CALCULIX_SOURCE)/%.c $(ccx)/settings \
                  | $(ccx)/include/FrontMtx.h $(ccx)/include/SymbFac.h
	$(call show,CC) $(CC) $(CALCULIX_FLAGS) -w $(ccx_defines) -Isrc/calculix/spooles \
	    -I$(ccx)/include -c $< -o $@
$(ccx)/ccx.a: $(ccx_objects)
	$(call show,AR) rm -f $@; $(AR) rcs $@ $^

hooks_outputs := $(BUILD)/obj/src/calculix/hooks.o $(BUILD)/lint/src/calculix/hooks.c.ok
$(hooks_outputs): $(ccx)/include/prototypes.h
$(hooks_outputs): private language += -isystem $(ccx)/include

$(ccx)/ccx: $(ccx_main:%=$(ccx)/obj/%.o) $(adapter_objects) $(ccx)/ccx.a $(OUT)/libsaamg.a
	$(call show,LD) $(FC) $(CFLAGS) $(LDFLAGS) $^ $(ccx_hooks:%=-Wl,--wrap=%) -larpack -llapack \
	    -lblas -pthread $(libs) -o $@

python_script = $(PYTHON) -B test/calculix
run_decks = $(python_script)/suite.py $(ccx)/ccx $(CALCULIX_STOCK) $(CALCULIX_DECKS) $(ccx) \
            --options '$(SAAMG_OPTIONS)' --jobs $(or $(JOBS),2)

# A deck for each way in which CalculiX calls its solver.
sample_decks := beamp beamnlp beampt shell1 beamrb beamptied1 contact1 friction1 fricloop \
                beamf2 beamb segmentface segmentbeam beamdy1 beamdy8 damper1 beamnldynodirect \
                beamhtbf oneel8ra contact9 thermomech2 induction cou2d_h substructure beamread
test-calculix-sample: DECKS = $(sample_decks)
test-calculix test-calculix-sample: calculix $(BUILD)/bin/saamg | $(CALCULIX_DECKS)
	@BUILD=$(BUILD) OPENCL=$(OPENCL) STOCK=$(CALCULIX_STOCK) $(python_script)/adapter.py
	@$(run_decks) $(DECKS)

bench-calculix: calculix
	@$(python_script)/bench.py $(ccx)/ccx $(CALCULIX_STOCK) $(ccx)/bench \
	    --options '$(SAAMG_OPTIONS)' $(MODELS)

.PHONY: calculix test-calculix test-calculix-sample bench-calculix
