# shaped.c is built once for each way to shrink map output and each way to partition it.
SHAPES := $(foreach shrink,NONE FOLD COMBINE,$(addprefix $(shrink)-,HASH PARTITION RANGES))

test-programs: $(SHAPES:%=$(BUILD)/tests/jobs/shaped-%.so)

$(BUILD)/tests/jobs/shaped-%.so: tests/jobs/shaped.c common/include/weft/job.h
	@mkdir -p $(@D)
	$(COMPILE) $(addprefix -DWITH_,$(subst -, ,$*)) -shared -fPIC -o $@ $<
