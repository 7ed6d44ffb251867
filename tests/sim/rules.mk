# make sim        the simulator: its scenarios, and SEEDS random runs from FIRST_SEED on
SEEDS ?= 100000
FIRST_SEED ?= 1
# A crash and then a worker without the storage; a drained worker that has not left yet; the only
# large worker cut off; two jobs that avoid all workers but one; a sound worker kept busy.
RARE_SEEDS := 59209 77361 126610 436558 835875
SIMULATOR := $(BUILD)/tests/simulator

.PHONY: sim sim-quick

$(SIMULATOR): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/sim/*.c)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

sim: $(SIMULATOR)
	$(SIMULATOR) scenarios
	$(SIMULATOR) random $(FIRST_SEED) $(SEEDS)

sim-quick: $(SIMULATOR)
	$(SIMULATOR) scenarios
	$(SIMULATOR) random 1 2000
	for seed in $(RARE_SEEDS); do $(SIMULATOR) random $$seed 1 || exit; done

test: sim-quick

# Its tables leave out what is zero.
$(BUILD)/obj/tests/sim/%.o: WARNINGS += -Wno-missing-field-initializers
