# SPDX-License-Identifier: GPL-2.0

SELFTEST_PARTS += tools/selftests/cli/process.c
SELFTEST_HELPERS += $(O)/bin/tickwheel

$(addprefix $(O)/selftests/,cli/after cli/device cli/input cli/look cli/pipe large/cli): \
	$(O)/obj/tools/selftests/cli/process.o
$(O)/selftests/host/cli-duration: $(addprefix $(O)/obj/tools/cli/,duration.o text.o)
