# SPDX-License-Identifier: GPL-2.0

CLI_PROCESS := tools/selftests/cli/process.c
CLI_TESTS := $(filter-out $(CLI_PROCESS),$(wildcard tools/selftests/cli/*.c tools/selftests/large/cli*.c))
CLI_SAMPLE := $(O)/selftests/cli/dump-version-1.txt
SELFTEST_PARTS += $(CLI_PROCESS)
SELFTEST_HELPERS += $(O)/bin/tickwheel $(CLI_SAMPLE)

$(CLI_TESTS:tools/%.c=$(O)/%): $(CLI_PROCESS:%.c=$(O)/obj/%.o) | $(O)/bin/tickwheel
$(O)/selftests/host/cli-duration $(O)/selftests/host/cli-date: \
	$(patsubst %,$(O)/obj/tools/cli/%.o,time/clock time/date time/duration time/when util/text)
$(patsubst %,$(O)/obj/tools/selftests/host/cli-%.o,date duration metrics): TW_CFLAGS += -Itools/cli
$(O)/selftests/host/cli-metrics: $(filter-out %/main.o,$(CLI_OBJECTS))

# The test of an upgrade runs the very lines that the manual shows.
$(O)/obj/tools/selftests/large/cli-upgrade.o: $(O)/obj/manual/upgrade.h
$(O)/obj/tools/selftests/large/cli-upgrade.o: TW_CFLAGS += -I$(O)/obj/manual
$(O)/obj/manual/upgrade.h: docs/command.md
	@mkdir -p $(@D)
	sed -n '/^static int upgrade(/,/^}/p' $< >$@

$(O)/selftests/cli/dump: | $(CLI_SAMPLE)
$(CLI_SAMPLE): $(O)/%: tools/%
	install -Dm644 $< $@
