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

# host_suite: print the Debian release that guests are made from, or stop.
host_suite() {
	local ID='' VERSION_ID='' PRETTY_NAME='an unknown system'

	# shellcheck source=/dev/null
	[ ! -r /etc/os-release ] || . /etc/os-release
	case $(uname -m),${TICKWHEEL_DEBIAN:-$ID-$VERSION_ID} in
	x86_64,12 | x86_64,debian-12) echo bookworm ;;
	x86_64,13 | x86_64,debian-13) echo trixie ;;
	*) die "this needs Debian 12 or 13 on x86-64, for its kernels, compilers and QEMU.
  This is $PRETTY_NAME on $(uname -m). A Debian container or virtual machine will do.
  'make check' runs the tests that need no guest, on any Linux." ;;
	esac
}

# is_installed PACKAGE: without dpkg, look for the header or program that "signs" names.
is_installed() {
	local sign

	# Of prometheus, the tests need only promtool.
	[ "$1" != prometheus ] || ! command -v promtool >/dev/null || return 0
	if command -v dpkg-query >/dev/null; then
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
		return
	fi
	sign=$(awk -v package="$1" '$1 == package { print $2 }' "$TOP/tools/vm/signs")
	case $sign in
	*.h) "${CC:-cc}" -E -include "$sign" - </dev/null ;;
	*) command -v "${sign:-$1}" ;;
	esac &>/dev/null
}

# lacking PACKAGE...: print those that are not installed.
lacking() {
	local package

	for package; do
		is_installed "$package" || echo "$package"
	done | sort -u | xargs
}

# install_command PACKAGE...: print how to install them, on a system that may have no package
# lists and no sudo.
install_command() {
	local sudo='' how=run

	if [ "$(id -u)" != 0 ]; then
		if command -v sudo >/dev/null; then sudo='sudo '; else how='as root, run'; fi
	fi
	echo "$how: ${sudo}apt-get update && ${sudo}apt-get install --no-install-recommends $*"
}

# need PACKAGE...: install the Debian packages that are missing.
need() {
	local missing sudo=()

	read -ra missing < <(lacking "$@")
	[ ${#missing[@]} -gt 0 ] || return 0
	command -v dpkg-query >/dev/null ||
		die "install your system's equivalents of these Debian packages: ${missing[*]}"
	[ "$(id -u)" = 0 ] || sudo=(sudo)
	if [ -n "${TICKWHEEL_NO_INSTALL:-}" ] || ! command -v "${sudo[0]:-true}" >/dev/null; then
		die "packages are missing; $(install_command "${missing[@]}")"
	fi

	say "installing ${missing[*]}"
	# Parallel jobs get here at once, and apt does not wait for all of its locks.
	mkdir -p "$CACHE"
	{
		flock 7
		"${sudo[@]}" apt-get -qq update >&2 || say "some package lists were not refreshed"
		"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
			install --no-install-recommends "${missing[@]}" >/dev/null 7>&- ||
			die "could not install ${missing[*]}"
	} 7>"$CACHE/apt.lock"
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
