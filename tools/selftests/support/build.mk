# SPDX-License-Identifier: GPL-2.0
# Rules that link a test with the helpers whose headers it includes.

CC32 ?= i686-linux-gnu-gcc

# The fixture stands between the library and libc, to count calls and to fail them.
# It also sees which handles a case ends itself.
$(call selftests_with,either.h files.h fixture.h meter.h probe.h waiters.h): LDLIBS += \
	-Wl,--wrap=ioctl,--wrap=open,--wrap=calloc,--wrap=madvise \
	-Wl,--wrap=tickwheel_close,--wrap=tickwheel_detach

.PHONY: liburing compiler-32
liburing: | selftest-packages
	@tools/vm/need liburing-dev

# waiters.c stays out of the archive, so that other tests build without liburing.
WAITERS := $(O)/obj/tools/selftests/support/waiters.o
SELFTEST_PARTS += tools/selftests/support/waiters.c
URING_TESTS := $(call selftests_with,liburing.h waiters.h)

$(call selftests_with,waiters.h): $(WAITERS)
$(URING_TESTS): LDLIBS += -luring
$(WAITERS) $(URING_TESTS:$(O)/%=$(O)/obj/tools/%.o): | liburing

# A cross compiler, because gcc-multilib cannot be installed beside those of test-matrix.
compiler-32: | selftest-packages
	@tools/vm/need gcc-i686-linux-gnu libc6-dev-i386-cross

# DIR/client32.c is the 32-bit half of DIR/compat.c.
CLIENTS_32 := $(wildcard tools/selftests/*/client32.c)
SELFTEST_PARTS += $(CLIENTS_32)

$(CLIENTS_32:tools/%/client32.c=$(O)/%/compat): %/compat: | %/client32
$(CLIENTS_32:tools/%.c=$(O)/%): $(O)/%: tools/%.c $(wildcard module/uapi/linux/*.h) \
		$(wildcard tools/selftests/support/*.h) | compiler-32
	@mkdir -p $(@D)
	$(CC32) $(filter-out -M%,$(TW_CFLAGS)) -Itools/selftests -Itools/selftests/support \
		-O2 -static -o $@ $<
