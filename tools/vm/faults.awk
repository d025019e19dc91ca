# SPDX-License-Identifier: GPL-2.0
# Print the faults in a guest's kernel log, each with the lines after it; fail if there is one.

function fault() {
	found = 1
	left = 45
}

{
	sub(/\r$/, "")
	text = $0
	sub(/^\[[ 0-9.]+\] /, "", text)
}

# The kernel has races of its own. One counts if the module is in the top frames of an access.
text ~ /^BUG: KCSAN/ { in_race = 1; ours = 0; race = "" }
in_race {
	race = race $0 "\n"
	depth = text ~ /^(BUG|read|write|race at|assert)/ ? 0 : depth + 1
	if (depth <= 2 && text ~ /\[tickwheel\]/)
		ours = 1
	if (text ~ /^=====/) {
		in_race = 0
		if (ours) {
			found = 1
			printf "%s", race
		}
	}
	next
}

text ~ /^(WARNING|BUG|UBSAN|ODEBUG|Oops|int3|guest: FAILED)[: ]/ { fault() }
text ~ /^(Kernel panic|kernel BUG|general protection fault|Out of memory|list_(add|del) )/ { fault() }
text ~ /soft lockup|detected (expedited )?stall|blocked for more than/ { fault() }
text ~ /page allocation failure|turning off the locking correctness/ { fault() }

left-- > 0 && printed++ < 200 { print }

END { exit found }
