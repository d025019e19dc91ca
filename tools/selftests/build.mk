# SPDX-License-Identifier: GPL-2.0
# Each DIR/NAME.c is a cmocka program and each executable DIR/NAME.sh a script that prints TAP.
# Its "runs:" comment says where it runs. It is linked with what it uses of support/.
#
# A DIR/*.mk may give a program more objects or LDLIBS, or a rule of its own, and add to:
#   SELFTEST_PARTS    sources that are not a test program; DIR/fuzz-*.c never are
#   SELFTEST_HELPERS  files under $(O) that tests need, but that are not run as tests
#   SELFTESTS         further tests under $(O)/selftests/DIR

SUPPORT_SOURCES := $(filter-out %/waiters.c,$(wildcard tools/selftests/support/*.c))
SUPPORT_A := $(O)/obj/tools/selftests/support.a
SELFTEST_PARTS := $(SUPPORT_SOURCES) $(wildcard tools/selftests/*/fuzz-*.c)
SELFTEST_HELPERS :=
SELFTESTS :=

# $(call selftests_with,HEADER...): the programs whose source includes one of those.
selftests_with = $(patsubst tools/%.c,$(O)/%,\
	$(shell grep -l $(1:%=-e 'include .%.$$') tools/selftests/*/*.c))
# $(call selftests_on,PLACE...): the tests whose "runs:" comment names one of those.
selftests_on = $(patsubst tools/%,$(O)/%,$(patsubst %.c,%,$(shell \
	grep -lw $(1:%=-e '^\W* runs:.* %') tools/selftests/*/*.c tools/selftests/*/*.sh)))

include $(sort $(wildcard tools/selftests/*/*.mk))

SELFTEST_SOURCES := $(filter-out $(SELFTEST_PARTS),$(wildcard tools/selftests/*/*.c))
SELFTEST_SCRIPTS := $(shell find tools/selftests -maxdepth 2 -name '*.sh' -perm -u+x)
SELFTESTS += $(SELFTEST_SOURCES:tools/%.c=$(O)/%) $(SELFTEST_SCRIPTS:tools/%=$(O)/%)
SELFTEST_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(SELFTEST_SOURCES) $(SELFTEST_PARTS))

.PHONY: selftests selftest-helpers selftest-list selftest-packages
selftests: $(SELFTESTS) $(SELFTEST_HELPERS) selftest-list ## build the selftests

selftest-helpers: lib cli examples $(SELFTEST_HELPERS)

selftest-list:
	@mkdir -p $(O)/selftests
	@printf '%s\n' $(sort $(SELFTESTS:$(O)/selftests/%=%)) >$(O)/selftests/list

selftest-packages:
	@tools/vm/need build-essential libcmocka-dev zlib1g-dev

$(SELFTEST_OBJECTS): | selftest-packages
$(O)/obj/tools/selftests/%.o: TW_CFLAGS += -Itools/selftests -Itools/selftests/support \
	-Itools/examples -pthread

$(SUPPORT_A): $(SUPPORT_SOURCES:%.c=$(O)/obj/%.o)
	rm -f $@ && $(AR) rcs $@ $^

$(O)/selftests/%: $(O)/obj/tools/selftests/%.o $(SUPPORT_A) $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) $(filter %.a,$^) -lcmocka $(LDLIBS)

$(O)/selftests/support/tap.sh: tools/selftests/support/tap.sh
	install -Dm644 $< $@

$(O)/selftests/%.sh: tools/selftests/%.sh | $(O)/selftests/support/tap.sh
	install -D $< $@
