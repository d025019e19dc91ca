# SPDX-License-Identifier: MIT
# These rules build the examples. Each NAME.c is a program.

EXAMPLE_PROGRAMS := $(patsubst tools/%.c,$(O)/%,$(wildcard tools/examples/*.c))

examples: $(EXAMPLE_PROGRAMS) ## build the examples

.PHONY: example-packages
example-packages:
	@tools/vm/need libuv1-dev

# A callback must accept every parameter of its type, even those that it does not use.
$(O)/obj/tools/examples/%.o: TW_CFLAGS += -Wno-unused-parameter
$(O)/obj/tools/examples/echo.o: | example-packages
$(O)/examples/echo: LDLIBS += -luv

$(EXAMPLE_PROGRAMS): $(O)/examples/%: $(O)/obj/tools/examples/%.o $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
