# `make fuzz` runs each test/fuzz/fuzz_NAME.c under libFuzzer for FUZZ_SECONDS, from the inputs in
# test/fuzz/seeds/NAME. New inputs, and those that fail, are kept in $(BUILD)/fuzz.

FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZERS ?= $(patsubst test/fuzz/fuzz_%.c,%,$(wildcard test/fuzz/fuzz_*.c))
fuzzed := $(wildcard src/base/*.c src/comm/*.c $(addprefix src/api/,context.c files.c options.c)) \
          $(filter-out %/replay.c,$(wildcard src/io/*.c))

$(BUILD)/fuzz/fuzz_%: test/fuzz/fuzz_%.c $(fuzzed) $(wildcard include/*.h src/*/*.h)
	$(call show,CC) $(FUZZ_CC) $(language) -Isrc -O1 -g -fsanitize=fuzzer $(sanitizers) \
	    $< $(fuzzed) $(MPI_LIBS) -lz -lm -o $@

fuzz: $(FUZZERS:%=$(BUILD)/fuzz/fuzz_%)
	@for name in $(FUZZERS); do mkdir -p $(BUILD)/fuzz/$$name && \
	    $(BUILD)/fuzz/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 -malloc_limit_mb=64 \
	    -artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/$$name test/fuzz/seeds/$$name || exit; done

.PHONY: fuzz
