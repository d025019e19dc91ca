# SPDX-License-Identifier: GPL-2.0
# The ABI tests compile layout.c themselves, and inspect the shared library.
SELFTEST_PARTS += tools/selftests/abi/layout.c
SELFTEST_HELPERS += $(LIB_SO)
