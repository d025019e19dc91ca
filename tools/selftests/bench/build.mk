# SPDX-License-Identifier: GPL-2.0
SELFTEST_HELPERS += $(O)/bin/tickwheel-bench
