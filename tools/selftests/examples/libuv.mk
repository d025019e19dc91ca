# SPDX-License-Identifier: GPL-2.0
# The test of the libuv recipe, which also runs in the guest of the examples.

SELFTESTS += $(O)/selftests/examples/libuv

$(O)/obj/tools/selftests/host/libuv.o: TW_CFLAGS += -Itools/examples -Wno-unused-parameter
$(O)/obj/tools/selftests/host/libuv.o: | example-packages
$(O)/selftests/host/libuv: LDLIBS += -luv

$(O)/selftests/examples/libuv: $(O)/selftests/host/libuv
	install -D $< $@
