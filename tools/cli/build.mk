# SPDX-License-Identifier: GPL-2.0
# These rules build the tickwheel command.

CLI_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard tools/cli/*.c tools/cli/*/*.c))
$(CLI_OBJECTS): TW_CFLAGS += -Itools/cli

cli: $(O)/bin/tickwheel ## build the command

$(O)/bin/tickwheel: $(CLI_OBJECTS) $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -lz
