# make            build/weft, and build/hadoop for Hadoop's clients
# make test       unit and cluster tests; PYTEST_ARGS='-k name' picks some
# make lint       formatting, static analysis and the layering rules
# make bench      weft beside its peers; BENCH_ARGS=--help
# conf/rules.mk installs and packages, and tests/*/rules.mk have the slower checks.
# SANITIZE=address,undefined or SANITIZE=thread builds and tests in a directory of its own.

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
# Cluster tests spend about half of their time waiting.
TEST_PROCESSES ?= $(shell echo $$(($$(nproc) > 4 ? 8 : 2 * $$(nproc))))
MAKEFLAGS += -j$(shell nproc) --no-builtin-rules

PACKAGES := libprotobuf-c libevent_core libevent_extra libevent_openssl libevent_pthreads \
            openssl sqlite3 jansson libisal liblz4 libzstd libpcre2-8
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                   -fno-omit-frame-pointer -DWEFT_SANITIZED)
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -Icommon -Icommon/include \
                -isystem $(BUILD)/gen $(shell pkg-config --cflags $(PACKAGES))
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS) -pthread
LINK = $(CC) $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed
LIBS := $(shell pkg-config --libs $(PACKAGES)) -lm

PROTOS := $(wildcard proto/*.proto)
GENERATED := $(PROTOS:%.proto=$(BUILD)/gen/%.pb-c.c)
SOURCES := $(sort $(shell find common master worker client -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(GENERATED:.c=.o)
MAIN := $(BUILD)/obj/client/main.o
LIBRARY := $(filter-out $(MAIN),$(OBJECTS))
UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/*.c))
TEST_JOBS := $(patsubst %.c,$(BUILD)/%.so,$(wildcard tests/jobs/*.c))

.PHONY: all test test-programs lint lint-format lint-layers lint-scripts lint-pages format bench clean
.DELETE_ON_ERROR:
.SECONDARY: $(GENERATED)

all: $(BUILD)/weft

# Jobs loaded from a shared object find the job API in the program.
$(BUILD)/weft: $(OBJECTS)
	$(LINK) -Wl,--export-dynamic-symbol='weft_*' -o $@ $^ $(LIBS)

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/gen $<

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c $(GENERATED)
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -MD -MP -c -o $@ $<

$(BUILD)/obj/client/compile.o: common/include/weft/job.h
$(BUILD)/obj/common/web/files.o: $(wildcard common/web/pages/*)
# They embed files through the assembler, which link-time optimisation loses track of.
$(BUILD)/obj/client/compile.o $(BUILD)/obj/common/web/files.o: override CFLAGS += -fno-lto
$(BUILD)/obj/worker/jobs/%.o: SOURCE_FLAGS += -DWEFT_BUILT_IN

$(BUILD)/tests/unit-tests: $(UNIT_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS) $(shell pkg-config --libs check)

$(BUILD)/tests/jobs/%.so: tests/jobs/%.c common/include/weft/job.h
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -o $@ $<

test-programs: $(BUILD)/weft $(BUILD)/tests/unit-tests $(TEST_JOBS)

test: test-programs
	$(BUILD)/tests/unit-tests
	WEFT_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q tests/cluster \
	    --numprocesses $(TEST_PROCESSES) --dist loadfile $(PYTEST_ARGS)

C_FILES := $(sort $(shell find common master worker client tests examples \
                   -path tests/conformance -prune -o -name '*.[ch]' -print))
PAGE_SCRIPTS := $(wildcard common/web/pages/*.js common/web/pages/*.ts)
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

lint: lint-format lint-layers lint-scripts lint-pages $(TIDY_STAMPS)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES) $(PAGE_SCRIPTS)

lint-layers:
	scripts/check-layers

lint-pages:
	tsc --project common/web/pages

lint-scripts:
	shellcheck .ci/run scripts/* $(shell grep -rl '^#!/bin/sh' conf)
	ruff check --quiet .
	ruff format --quiet --check .
	$(PYTHON) -m mypy

# The object file stands for the headers that the source includes.
$(BUILD)/tidy/%.c.ok: $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $*.c -- $(SOURCE_FLAGS) 2>$@.log || { cat $@.log; false; }
	@touch $@
.PRECIOUS: $(BUILD)/obj/%.o

format:
	@clang-format -i $(C_FILES) $(PAGE_SCRIPTS)
	ruff format --quiet .

bench: $(BUILD)/weft
	$(PYTHON) tests/bench/bench.py --weft $(BUILD)/weft $(BENCH_ARGS)

clean:
	rm -rf build

include client/hadoop/rules.mk conf/rules.mk
-include $(wildcard tests/*/rules.mk)
-include $(patsubst %.c,$(BUILD)/obj/%.d,$(filter %.c,$(C_FILES)))
