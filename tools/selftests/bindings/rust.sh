#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: local stock slow
# The Rust crate's tests, with their report turned into TAP. Arguments filter them by name.

export TW_HOME="${TW_HOME:-kernel}"
[ "$TW_HOME" = local ] || set -- --include-ignored "$@"

{
	"$(dirname "$0")/rust-suite" --test-threads 1 "$@" 2>&1
	echo "exit status $?"
} | awk '
	/^running [0-9]+ test/ && !planned++ { print "1.." $2; next }
	/^test .* \.\.\. ok$/ { print "ok " ++number " - " $2; next }
	/^test .* \.\.\. ignored/ { print "ok " ++number " - " $2 " # SKIP needs the module"; next }
	/^test .* \.\.\. / { print "not ok " ++number " - " $2; next }
	/^exit status / { status = $3; next }
	NF { print "# " $0 }
	END { exit status }'
