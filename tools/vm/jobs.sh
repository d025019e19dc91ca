# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Run jobs side by side. Each line of output starts with its job's tag, for tap.py.

# A guest takes up to 3 GB of memory.
SIDE_BY_SIDE=$((JOBS < 4 ? JOBS : 4))
jobs_started=0

# attempt COMMAND...: run a job's command, and print its status for tap.py.
attempt() {
	local status=0

	"$@" </dev/null || status=$?
	# Status 123 means that QEMU was at fault. Only then is the job tried again.
	if [ $status = 123 ]; then
		printf '\n@@ again\n'
		status=0
		"$@" </dev/null || status=$?
	fi
	printf '\n@@ verdict %d\n' "$status"
}

# job NAME 'TEST...' COMMAND...: start a command that prints the results of these tests.
job() {
	local tag=$1/$((++jobs_started))

	while [ "$(jobs -pr | wc -l)" -ge $SIDE_BY_SIDE ]; do
		wait -n || true
	done
	printf '%s\t@@ job %s %s\n' "$tag" "$1" "$2"
	(
		# A background command starts with these signals ignored.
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
