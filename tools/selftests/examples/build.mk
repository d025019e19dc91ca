# SPDX-License-Identifier: GPL-2.0

EXAMPLE_SERVER := tools/selftests/examples/server.c
SELFTEST_PARTS += $(EXAMPLE_SERVER)
SELFTEST_HELPERS += $(O)/selftests/examples/check_aiowheel.py $(O)/selftests/examples/device-page

$(addprefix $(O)/selftests/examples/,echo purgatory ttl): $(EXAMPLE_SERVER:%.c=$(O)/obj/%.o)

$(O)/selftests/examples/worker.sh: | $(O)/selftests/cli/common.sh

# It runs on the standard library that the binding's tests bring.
$(O)/selftests/examples/check_aiowheel.py: tools/selftests/examples/check_aiowheel.py \
		| $(O)/selftests/bindings/python/tap.py
	install -Dm644 $< $@

$(O)/selftests/examples/device-page: tools/packaging/tickwheel.4
	@mkdir -p $(@D)
	sed '1,/^\.EX/d; /^\.EE/,$$d; s/\\&//; s/\\e/\\/' $< | \
		$(CC) -Imodule/uapi $(CFLAGS) $(LDFLAGS) -o $@ -x c -
