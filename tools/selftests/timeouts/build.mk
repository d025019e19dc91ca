# SPDX-License-Identifier: GPL-2.0
# Rules for the program that strace.sh traces.

SELFTEST_PARTS += tools/selftests/timeouts/driver.c
SELFTEST_HELPERS += $(O)/selftests/timeouts/driver
$(O)/selftests/timeouts/strace.sh: | $(O)/selftests/timeouts/driver
