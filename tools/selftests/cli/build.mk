# SPDX-License-Identifier: GPL-2.0

CLI_PROCESS := tools/selftests/cli/process.c
CLI_SAMPLE := $(O)/selftests/cli/dump-version-1.txt
SELFTEST_PARTS += $(CLI_PROCESS)
SELFTEST_HELPERS += $(O)/bin/tickwheel $(CLI_SAMPLE)

$(call selftests_with,process.h): $(CLI_PROCESS:%.c=$(O)/obj/%.o) | $(O)/bin/tickwheel
$(O)/selftests/cli/duration-parser $(O)/selftests/cli/date-parser: \
	$(patsubst %,$(O)/obj/tools/cli/%.o,time/clock time/date time/duration time/when util/text)
$(O)/selftests/cli/metrics-format: $(filter-out %/main.o,$(CLI_OBJECTS))
$(O)/obj/tools/selftests/cli/%.o: TW_CFLAGS += -Itools/cli

$(O)/selftests/cli/dump: | $(CLI_SAMPLE)
$(CLI_SAMPLE): $(O)/%: tools/%
	install -Dm644 $< $@
