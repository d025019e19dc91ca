# SPDX-License-Identifier: GPL-2.0
SELFTEST_PARTS += tools/selftests/host/abi-layout.c
SELFTEST_HELPERS += $(LIB_SO)
