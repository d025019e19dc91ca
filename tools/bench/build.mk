# SPDX-License-Identifier: GPL-2.0
# The benchmark. The peers are linked statically like our own library, so none pays for a PLT.

BENCH := $(O)/bin/tickwheel-bench
BENCH_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(addprefix tools/bench/,*.c impl/*.c workload/*.c)))
BENCH_JOBS := $(O)/bin/tickwheel-bench-jobs
BENCH_JOBS_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(addprefix tools/bench/,jobs/*.c meter.c util.c)))
# Distributions name libuv's archive differently, and some have none.
UV_ARCHIVES = $(foreach name,libuv_a.a libuv.a,$(shell $(CC) -print-file-name=$(name)))
UV_LIB = $(firstword $(wildcard $(UV_ARCHIVES)) -luv)
# libev has look-alikes of libevent's functions, so the real ones must come first.
BENCH_LIBS ?= -l:libevent_core.a -l:libev.a $(UV_LIB)
BENCH_JOBS_LIBS ?= -l:libsqlite3.a

.PHONY: bench bench-build bench-packages

bench-build: $(BENCH) $(BENCH_JOBS) ## build tickwheel-bench and tickwheel-bench-jobs

bench: bench-build cli ## measure tickwheel beside its peers (about 45 minutes)
	@tools/bench/run $(O)/bench $(VIEWS)

bench-packages:
	@tools/vm/need libev-dev libevent-dev libuv1-dev libsqlite3-dev

# Callbacks have the signatures that their libraries choose.
$(sort $(BENCH_OBJECTS) $(BENCH_JOBS_OBJECTS)): TW_CFLAGS += -Itools/bench -Wno-unused-parameter
$(BENCH_OBJECTS) $(BENCH_JOBS_OBJECTS): | bench-packages
# libev's macros pun types.
$(O)/obj/tools/bench/impl/libev.o: TW_CFLAGS += -fno-strict-aliasing

$(BENCH): $(BENCH_OBJECTS) $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--wrap=clock_gettime -o $@ $^ $(BENCH_LIBS) -lm -ldl -lrt

$(BENCH_JOBS): $(BENCH_JOBS_OBJECTS) $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(BENCH_JOBS_LIBS) -lm -ldl
