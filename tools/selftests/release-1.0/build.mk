# SPDX-License-Identifier: GPL-2.0
# Programs as they were compiled for release 1.0.0, on today's module and shared library.
# include/ holds that release's two headers. Never edit them.

RELEASED := tools/selftests/release-1.0
RELEASED_TESTS := $(O)/selftests/release-1.0/device $(O)/selftests/release-1.0/library

$(RELEASED_TESTS:$(O)/%=$(O)/obj/tools/%.o): \
	TW_CFLAGS := -I$(RELEASED)/include $(TW_CFLAGS) -Itools/selftests/support

$(RELEASED_TESTS): $(O)/selftests/%: $(O)/obj/tools/selftests/%.o $(SUPPORT_A) $(LIB_SO)
	@install -D $(O)/lib/$(LIB_SONAME) $(@D)/$(LIB_SONAME)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,-rpath,'$$ORIGIN' -o $@ $^ -lcmocka
