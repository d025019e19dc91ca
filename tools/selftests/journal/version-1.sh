#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: host
# store-1 was written by 2.0.0, and every release must read it. It has two files and every type of
# record. Its wheels were renamed, and a wheel and a job were removed.

# shellcheck source=tools/selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
export LC_ALL=C

here=tools/selftests/journal
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The names of users and groups are this machine's.
store_of_version_1_gives_the_same_jobs() {
	tickwheel export "$here/store-1" "$scratch" || return
	(cd "$scratch" && grep -v '^#' -- *) | sed -E 's/ (user|group)=[^ ]*//g' |
		diff -u "$here/store-1.txt" -
}

cases store_of_version_1_gives_the_same_jobs
finish
