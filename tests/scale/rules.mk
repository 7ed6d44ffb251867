# make bench-scheduler    allocations a second, of the master's core and of a real master
# make bench-large-job    what an AppMaster takes for a million maps, and for a tenth of that
SCALE := $(BUILD)/tests/scale
CORE_SCALE ?= 10000 1000 1000000# workers, jobs, allocations
MASTER_SCALE ?= 2000 1000 10# workers, jobs, seconds
JOB_SCALES ?= '1000 100000 1000' '10000 1000000 10000'# workers, maps, reducers

.PHONY: bench-scheduler bench-large-job large-job-quick

$(SCALE)/%: $(BUILD)/obj/tests/scale/%.o $(BUILD)/obj/tests/scale/stand_ins.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

$(SCALE)/core $(SCALE)/large_job: $(BUILD)/obj/tests/scale/simulated_cluster.o
$(SCALE)/large_job: $(BUILD)/obj/tests/scale/containers.o

bench-large-job: $(SCALE)/large_job
	set -e; for size in $(JOB_SCALES); do $< $$size; done

large-job-quick: $(SCALE)/large_job
	$< 100 10000 100 >/dev/null

test: large-job-quick

bench-scheduler: $(SCALE)/core $(SCALE)/master $(BUILD)/weft
	$(SCALE)/core $(CORE_SCALE)
	WEFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/cluster $(PYTHON) tests/scale/drive_master.py \
	    $(SCALE)/master $(MASTER_SCALE)
