# SPDX-License-Identifier: GPL-2.0
# The wheel's own source as a userspace library, for profilers and fuzzers.

NATIVE_A := $(O)/lib/libwheel-native.a
NATIVE_SOURCES := $(addprefix module/,geometry.c table.c buckets.c wheel.c) tools/native/pages.c
NATIVE_OBJECTS := $(NATIVE_SOURCES:%.c=$(O)/obj/%.o)
NATIVE_CFLAGS := -Itools/native -Itools/native/include -Imodule -fno-strict-aliasing

$(NATIVE_OBJECTS): TW_CFLAGS += $(NATIVE_CFLAGS)

$(NATIVE_A): $(NATIVE_OBJECTS)
	@mkdir -p $(@D)
	$(AR) rcs $@ $^
