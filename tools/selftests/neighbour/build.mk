# SPDX-License-Identifier: GPL-2.0
# Every test in this directory is linked with meter.c.

SELFTEST_PARTS += tools/selftests/neighbour/meter.c

$(addprefix $(O)/selftests/neighbour/,aio cpu memory waiting): \
	$(O)/obj/tools/selftests/neighbour/meter.o
