# make coverage   `make test`, then the lines that it ran, by directory; the rest are in missed.txt
COVERAGE := build/coverage
COUNTERS := $(abspath $(COVERAGE))/counters

.PHONY: coverage coverage-report

coverage:
	mkdir -p $(COVERAGE)
	find $(COVERAGE) -name '*.gcda' -delete
	install -m 666 /dev/null $(COUNTERS)
	$(MAKE) BUILD=$(COVERAGE) test
	$(MAKE) --silent coverage-report

coverage-report:
	WRITE_COVERAGE=1 $(COVERAGE)/weft
	gcovr $(COVERAGE)/obj --txt $(COVERAGE)/missed.txt --csv $(COVERAGE)/files.csv
	awk -F, -f tests/coverage/by_directory.awk $(COVERAGE)/files.csv

$(BUILD)/obj/tests/coverage/%.o $(BUILD)/tidy/tests/coverage/%.ok: \
    SOURCE_FLAGS += -DCOUNTERS_FILE='"$(COUNTERS)"'

ifeq ($(BUILD),$(COVERAGE))
# The built-in fork() would zero the counters in the child, and they are everyone's.
$(SOURCES:%.c=$(BUILD)/obj/%.o): override CFLAGS += -Og --coverage -fprofile-update=atomic \
                                                    -fdata-sections -fno-builtin-fork
override LDFLAGS += --coverage
$(BUILD)/weft: $(BUILD)/obj/tests/coverage/shared_counters.o
$(BUILD)/weft: override LDFLAGS += -Wl,--wrap=__gcov_exit,-T,tests/coverage/counters.ld
endif
