# SPDX-License-Identifier: GPL-2.0
SELFTEST_PARTS += tools/selftests/abi/layout.c
SELFTEST_HELPERS += $(LIB_SO)
