# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Helpers for the test scripts that run inside a throwaway Debian root.

if [ ! -d /srv/next-kernel ]; then
	echo "error: this would change the machine; run 'make test-install'" >&2
	exit 1
fi

set -u
HERE=/srv/tree/tools/packaging/test
VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' /srv/tree/dkms.conf)
OLD_VERSION=1.2.0
MAKEFLAGS=-j$(nproc)
export HERE VERSION MAKEFLAGS

# shellcheck source=tools/selftests/support/tap.sh
. /srv/tree/tools/selftests/support/tap.sh

# check DESCRIPTION COMMAND...: run a case, traced and with "set -e". This replaces tap.sh's.
check() {
	(
		set -ex
		"${@:2}"
	) &>/srv/output
	verdict "$1" $? "$(tail -n 30 /srv/output)"
	cat <(echo "=== $1") /srv/output >>/srv/log
}

# check_old DESCRIPTION COMMAND...: run a case that needs the last release, or skip it.
check_old() {
	if [ -d /srv/old ]; then
		check "$@"
	else
		skip "$1" "release $OLD_VERSION is not in this tree's history"
	fi
}

# Unlike "!", this is not exempt from "set -e".
not() {
	! "$@"
}

# refused PATTERN COMMAND...: the command must fail, with a message that matches.
refused() {
	local output

	# The trace would put the command's own words into its output.
	output=$(set +x && "${@:2}" 2>&1) && return 1
	echo "$output"
	grep -qE "$1" <<<"$output"
}

# clone DIR: make a git checkout of the tree under test.
clone() {
	git -C /srv/tree init -q
	git -C /srv/tree add -A
	git -C /srv/tree -c user.name=test -c user.email=test@localhost commit -qm test
	git clone -q file:///srv/tree "$1"
}

newest_kernel() {
	basename -a /lib/modules/* | sort -V | tail -n 1
}

# module_is KERNEL VERSION: the kernel has exactly one tickwheel module, of that version.
module_is() {
	[[ $(modinfo -k "$1" -F vermagic tickwheel) == "$1 "* ]]
	[ "$(modinfo -k "$1" -F version tickwheel)" = "$2" ]
	modinfo -k "$1" -F signer tickwheel | grep DKMS
	[ "$(find "/lib/modules/$1/" -name 'tickwheel*' | wc -l)" = 1 ]
	[ "$(echo /usr/src/tickwheel*)" = "/usr/src/tickwheel-$2" ]
}

# List every path except scratch space and the own files of DKMS, apt, dpkg, shadow and systemd.
# Whether /usr/local/libexec is the system's own depends on its release.
all_paths() {
	find / -xdev \( -path /srv -o -path /tmp -o -path /var/log -o -path /var/cache \) -prune -o \
		-print | grep -vE '^/var/lib/dkms/mok\.|^/var/lib/dpkg/[^/]*$|^/etc/[a-z]*-$' |
		grep -vE '/modules/[^/]*/updates(/dkms)?$|^/var/lib/apt/' |
		grep -vE '^/run/systemd|^/usr/local/libexec$' | sort
}

nothing_left() {
	all_paths | diff /srv/paths -
	not grep tickwheel /etc/group /etc/gshadow /etc/ld.so.cache /lib/modules/*/modules.dep \
		/var/lib/dpkg/status
}
