# make sim        the simulator: its scenarios, and SEEDS random runs from FIRST_SEED on
SEEDS ?= 100000
FIRST_SEED ?= 1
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

test: sim-quick

# Its tables leave out what is zero.
$(BUILD)/obj/tests/sim/%.o: WARNINGS += -Wno-missing-field-initializers
