# SPDX-License-Identifier: GPL-2.0
# Rules for the test of the manual's libuv recipe.

$(O)/obj/tools/selftests/examples/libuv.o: TW_CFLAGS += -Wno-unused-parameter
$(O)/obj/tools/selftests/examples/libuv.o: | example-packages
$(O)/selftests/examples/libuv: LDLIBS += -luv
