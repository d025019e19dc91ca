# SPDX-License-Identifier: MIT
# libtickwheel, static and shared, from one set of objects.

# The soname changes only with an incompatible interface, not with VERSION.
LIB_SONAME := libtickwheel.so.1
LIB_A := $(O)/lib/libtickwheel.a
LIB_SO := $(O)/lib/libtickwheel.so
LIB_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard tools/lib/*.c tools/lib/*/*.c))

lib: $(LIB_A) $(LIB_SO) ## build the library

$(LIB_OBJECTS): TW_CFLAGS += -fPIC -fvisibility=hidden -fno-semantic-interposition
$(O)/obj/tools/lib/handle.o: TW_CFLAGS += -DLIBRARY_VERSION='"$(VERSION)"'
$(O)/obj/tools/lib/handle.o: dkms.conf

$(LIB_A): $(LIB_OBJECTS)
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

$(LIB_SO).$(VERSION): $(LIB_OBJECTS) tools/lib/libtickwheel.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIB_SONAME) -Wl,-Bsymbolic-functions \
		-Wl,--version-script=tools/lib/libtickwheel.map -o $@ $(LIB_OBJECTS)

$(LIB_SO): $(LIB_SO).$(VERSION)
	ln -sf $(<F) $(@D)/$(LIB_SONAME)
	ln -sf $(LIB_SONAME) $@
