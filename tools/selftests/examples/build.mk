# SPDX-License-Identifier: GPL-2.0

EXAMPLE_SERVER := tools/selftests/examples/server.c
SELFTEST_PARTS += $(EXAMPLE_SERVER)
SELFTEST_HELPERS += $(O)/selftests/examples/python/check_aiowheel.py

$(addprefix $(O)/selftests/examples/,echo purgatory ttl): $(EXAMPLE_SERVER:%.c=$(O)/obj/%.o)

# The guest gets the system's interpreter, so the modules must be that one's.
$(O)/selftests/examples/python/check_aiowheel.py: tools/selftests/examples/check_aiowheel.py \
		tools/selftests/examples/bundle.py tools/examples/aiowheel.py
	@tools/vm/need python3
	rm -rf $(@D)
	PYTHONPATH=tools/examples /usr/bin/python3 -BS $(<D)/bundle.py check_aiowheel $(@D)
	cp $< $@
