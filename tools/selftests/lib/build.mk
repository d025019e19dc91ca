# SPDX-License-Identifier: GPL-2.0
# The fixture stands between the library and libc, to count calls and to fail them.

LIB_FIXTURE := tools/selftests/lib/fixture.c
LIB_TESTS := $(patsubst tools/%.c,$(O)/%,\
	$(filter-out $(LIB_FIXTURE),$(wildcard tools/selftests/lib/*.c)))
SELFTEST_PARTS += $(LIB_FIXTURE)

$(LIB_TESTS): $(LIB_FIXTURE:%.c=$(O)/obj/%.o)
$(LIB_TESTS): LDLIBS += -Wl,--wrap=ioctl,--wrap=calloc,--wrap=madvise
