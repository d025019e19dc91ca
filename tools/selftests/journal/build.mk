# SPDX-License-Identifier: GPL-2.0
# The journal's tests have three parts in common, and one of those links the store's reader.

JOURNAL_PARTS := $(O)/obj/tools/selftests/journal
SELFTEST_PARTS += $(patsubst %,tools/selftests/journal/%.c,mounted by-hand stored)

$(call selftests_with,mounted.h by-hand.h): $(JOURNAL_PARTS)/mounted.o | $(O)/bin/tickwheel
$(call selftests_with,by-hand.h): $(JOURNAL_PARTS)/by-hand.o
$(call selftests_with,stored.h): $(JOURNAL_PARTS)/stored.o $(patsubst %,$(O)/obj/tools/cli/%.o,\
	journal/record journal/scan journal/store util/disk util/memory) | $(O)/bin/tickwheel
$(call selftests_with,stored.h): LDLIBS += -lz
$(JOURNAL_PARTS)/%.o: TW_CFLAGS += -Itools/cli
