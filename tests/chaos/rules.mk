# make chaos      jobs under random faults; RUNS=300 CHAOS_ARGS=--help

RUNS ?= 300

.PHONY: chaos
chaos: $(BUILD)/weft $(BUILD)/tests/jobs/scripted.so
	WEFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/cluster \
	    $(PYTHON) tests/chaos/chaos.py --runs $(RUNS) $(CHAOS_ARGS)
