# SPDX-License-Identifier: GPL-2.0
# Rules for the tests of the examples, and for the program in tickwheel(4).

EXAMPLE_SERVER := tools/selftests/examples/server.c
SELFTEST_PARTS += $(EXAMPLE_SERVER)
SELFTEST_HELPERS += $(O)/selftests/examples/device-page

$(addprefix $(O)/selftests/examples/,echo purgatory ttl): $(EXAMPLE_SERVER:%.c=$(O)/obj/%.o)

$(O)/selftests/examples/worker.sh: | $(O)/selftests/cli/common.sh

$(O)/selftests/examples/device-page: tools/packaging/tickwheel.4
	@mkdir -p $(@D)
	sed '1,/^\.SH EXAMPLES/d; /^\.EX/d; /^\.EE/,$$d; s/\\&//; s/\\e/\\/' $< | \
		$(CC) -Imodule/uapi $(CFLAGS) $(LDFLAGS) -o $@ -x c -
