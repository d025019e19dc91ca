# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Run jobs side by side. Each line of output starts with its job's tag, for tap.py.

# A guest takes up to 3 GB of memory.
SIDE_BY_SIDE=$((JOBS < 4 ? JOBS : 4))
jobs_started=0

attempt() {
	local status=0

	"$@" </dev/null || status=$?
	# Only a fault of the emulator earns a second try.
	if [ $status = 123 ]; then
		printf '\n@@ again\n'
		status=0
		"$@" </dev/null || status=$?
	fi
	printf '\n@@ verdict %d\n' "$status"
}

# job NAME 'TEST...' COMMAND...: start what produces the results of the tests.
job() {
	local tag=$1/$((++jobs_started))

	while [ "$(jobs -pr | wc -l)" -ge $SIDE_BY_SIDE ]; do
		wait -n || true
	done
	printf '%s\t@@ job %s %s\n' "$tag" "$1" "$2"
	(
		# A background command starts with these ignored.
		trap - INT QUIT
		# A pipe keeps a write whole only up to 4096 bytes.
		attempt "${@:3}" | LC_ALL=C stdbuf -oL sed -E "s|^(.{2000}).*|\1|; s|^|$tag\t|"
	) &
}

jobs_finish() {
	wait
	echo '@@ done'
}

# one_case TEST DESCRIPTION COMMAND...: a test whose one case is that the command succeeds.
one_case() {
	printf '%s\n' "@@ begin $1" 1..1
	"${@:3}" 2>&1 || printf 'not '
	printf '%s\n' "ok 1 - $2" '@@ end 0'
}
