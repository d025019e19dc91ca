#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host slow
# This test checks that the released layouts hold for a 32-bit program too.
# needs: gcc-i686-linux-gnu libc6-dev-i386-cross

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

check layout_holds_for_32_bit_callers i686-linux-gnu-gcc -fsyntax-only -Wall -Wextra -Wpadded \
	-Werror -Imodule/uapi -Itools/lib tools/selftests/abi/layout.c
finish
