#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# runs: local served stock slow
# The Rust crate's tests, with their report turned into TAP. Arguments filter them by name.

export TW_HOME="${TW_HOME:-kernel}"
case $TW_HOME in
local) set -- --skip server:: "$@" ;;
kernel) set -- --include-ignored --skip server:: "$@" ;;
served)
	[ $# != 0 ] || set -- jobs:: job_stream:: files:: server::
	# A server makes its directory private, but one test comes back as another user.
	chmod g+x "$TICKWHEEL_DIR"
	[ "$(id -u)" = 0 ] || set -- --skip a_refusal_gives_the_command "$@"
	set -- --include-ignored --skip a_file_keeps_its_keys "$@"
	;;
esac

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
