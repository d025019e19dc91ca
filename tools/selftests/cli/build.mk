# SPDX-License-Identifier: GPL-2.0

CLI_PROCESS := tools/selftests/cli/process.c
CLI_SAMPLES := $(patsubst tools/%,$(O)/%,$(wildcard tools/selftests/cli/dump-*.txt))
CLI_SCRIPTS := $(patsubst tools/%,$(O)/%,$(wildcard tools/selftests/cli/*.sh))
CLI_COMMON := $(O)/selftests/cli/common.sh
SELFTEST_PARTS += $(CLI_PROCESS)
SELFTEST_HELPERS += $(O)/bin/tickwheel $(CLI_SAMPLES) $(CLI_COMMON)

$(call selftests_with,process.h): $(CLI_PROCESS:%.c=$(O)/obj/%.o) | $(O)/bin/tickwheel
$(O)/selftests/cli/duration-parser $(O)/selftests/cli/date-parser: \
	$(patsubst %,$(O)/obj/tools/cli/%.o,time/clock time/date time/duration time/when time/zone util/text)
$(O)/selftests/cli/metrics-format: $(patsubst %,$(O)/obj/tools/cli/%.o,inspect/fdinfo \
	inspect/prometheus time/duration util/fail util/memory util/output util/print util/queue \
	util/signals util/text util/wait)
$(O)/obj/tools/selftests/cli/%.o: TW_CFLAGS += -Itools/cli
$(O)/obj/tools/selftests/cli/worker-restart.o: TW_CFLAGS += -Itools/selftests/serve

$(O)/selftests/cli/dump: | $(CLI_SAMPLES)
$(CLI_SAMPLES): $(O)/%: tools/%
	install -Dm644 $< $@

$(filter-out $(CLI_COMMON),$(CLI_SCRIPTS)): | $(CLI_COMMON) $(O)/bin/tickwheel
