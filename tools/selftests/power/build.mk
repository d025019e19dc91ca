# SPDX-License-Identifier: GPL-2.0
# Rules for the program that cuts.sh runs in its guests, and for the helpers of these tests.

POWER_OBJECTS := $(O)/obj/tools/selftests/power
POWER_LOAD := $(O)/selftests/power/load
SELFTEST_PARTS += $(patsubst %,tools/selftests/power/%.c,load machine mapper record)

$(POWER_LOAD) $(O)/selftests/power/idle $(O)/selftests/power/trouble: \
	$(POWER_OBJECTS)/machine.o | $(O)/bin/tickwheel
$(POWER_LOAD): $(POWER_OBJECTS)/record.o
$(O)/selftests/power/trouble: $(POWER_OBJECTS)/mapper.o
$(O)/selftests/power/cuts.sh: | $(POWER_LOAD)
