# make soak       mixed jobs through one cluster, which must not grow; JOBS=10000 SOAK_ARGS=--help

JOBS ?= 10000

.PHONY: soak
soak: $(BUILD)/weft $(BUILD)/tests/jobs/countdown.so $(BUILD)/tests/jobs/picky.so
	WEFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/cluster \
	    $(PYTHON) tests/soak/soak.py --jobs $(JOBS) $(SOAK_ARGS)
