# SPDX-License-Identifier: GPL-2.0

SERVE_PARTS := tools/selftests/serve/instance.c tools/selftests/serve/raw.c
SELFTEST_PARTS += $(SERVE_PARTS)

$(call selftests_with,instance.h): $(SERVE_PARTS:%.c=$(O)/obj/%.o) | $(O)/bin/tickwheel
$(O)/selftests/serve/store.sh: | $(O)/selftests/cli/common.sh $(O)/bin/tickwheel
$(O)/selftests/serve/fuzz.sh: | $(O)/bin/tickwheel
