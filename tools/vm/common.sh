# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths, messages and package installation for every harness script.

set -euo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${TICKWHEEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tickwheel}
BUILD=${TICKWHEEL_BUILD:-$TOP/build}
JOBS=${JOBS:-$(nproc)}
PATH=$PATH:/usr/sbin:/sbin
export TOP CACHE BUILD JOBS

# A calling make's variables and job server mean nothing to a kernel build.
unset MAKEFLAGS MAKELEVEL MFLAGS

say() {
	printf '==> %s\n' "$*" >&2
}

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# need PACKAGE...: install the Debian packages that are missing.
need() {
	local package missing=() sudo=()

	[ -z "${TICKWHEEL_NO_INSTALL:-}" ] || return 0
	command -v dpkg-query >/dev/null ||
		die "install your system's equivalents of these Debian packages," \
			"then set TICKWHEEL_NO_INSTALL=1: $*"
	for package; do
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	if [ "$(id -u)" != 0 ]; then
		command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
		sudo=(sudo)
	fi
	say "installing ${missing[*]}"
	# A parallel make gets here several times at once, and "apt-get update" does not wait.
	mkdir -p "$CACHE"
	flock "$CACHE/apt.lock" "${sudo[@]}" apt-get -qq update >&2 ||
		say "some package lists were not refreshed"
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
		install --no-install-recommends "${missing[@]}" >/dev/null ||
		die "could not install ${missing[*]}"
}

# logged LOG COMMAND...: run quietly, with a sign of life each minute and the
# end of the log on failure.
logged() {
	local log=$1 pid start=$SECONDS next=60

	shift
	"$@" >"$log" 2>&1 &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		sleep 0.2
		if ((SECONDS - start >= next)); then
			say "    $((next / 60)) min, $(wc -l <"$log") steps"
			next=$((next + 60))
		fi
	done
	wait "$pid" || {
		tail -n 40 "$log" >&2
		die "failed; the whole log is $log"
	}
}
