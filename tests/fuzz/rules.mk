# make fuzz       libFuzzer on each of FUZZ_TARGETS for FUZZ_SECONDS; FUZZ_ARGS are its flags
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_target.c,%,$(wildcard tests/fuzz/*_target.c))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD ?= build/fuzz
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o, \
                $(filter-out %_main.c,$(wildcard tests/fuzz/*.c)))

# For clock.c and daemons_handlers.c.
FUZZ_LINK = $(LINK) -Wl,--wrap=clock_gettime,--wrap=nanosleep,--wrap=app_master_end

.PHONY: fuzz fuzzer fuzz-seeds

fuzzer:
	MAKEFLAGS= $(MAKE) --silent BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' SANITIZE=address,undefined \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZ_BUILD)/fuzzer

$(BUILD)/fuzzer: $(BUILD)/obj/tests/fuzz/libfuzzer_main.o $(FUZZ_OBJECTS) $(LIBRARY)
	$(FUZZ_LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz: fuzzer
	set -e; for target in $(FUZZ_TARGETS); do \
	    mkdir -p $(FUZZ_BUILD)/corpus/$$target; \
	    $(FUZZ_BUILD)/fuzzer --target=$$target --seed-into=$(FUZZ_BUILD)/corpus/$$target \
	        -artifact_prefix=$(FUZZ_BUILD)/$$target- -max_total_time=$(FUZZ_SECONDS) \
	        -max_len=4096 -timeout=10 -malloc_limit_mb=256 $(FUZZ_ARGS) \
	        $(FUZZ_BUILD)/corpus/$$target; \
	done

$(BUILD)/tests/fuzz-seeds: $(BUILD)/obj/tests/fuzz/seeds_main.o $(FUZZ_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(FUZZ_LINK) -o $@ $^ $(LIBS)

fuzz-seeds: $(BUILD)/tests/fuzz-seeds
	$<

test: fuzz-seeds
