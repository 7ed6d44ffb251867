# make bench-scheduler    allocations a second, of the master's core and of a real master
SCALE := $(BUILD)/tests/scale
CORE_SCALE ?= 10000 1000 1000000# workers, jobs, allocations
MASTER_SCALE ?= 2000 1000 10# workers, jobs, seconds

.PHONY: bench-scheduler

$(SCALE)/%: $(BUILD)/obj/tests/scale/%.o $(BUILD)/obj/tests/scale/stand_ins.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

bench-scheduler: $(SCALE)/core $(SCALE)/master $(BUILD)/weft
	$(SCALE)/core $(CORE_SCALE)
	WEFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/cluster $(PYTHON) tests/scale/drive_master.py \
	    $(SCALE)/master $(MASTER_SCALE)
