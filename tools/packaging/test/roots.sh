# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Helpers that mount throwaway copies of the Debian roots that base-root makes.

# isolate ARGUMENT...: run the calling script again in namespaces of its own. However it ends,
# they take its mounts and processes along. Its files go in $scratch.
isolate() {
	if [ $$ = 1 ]; then
		trap 'exit 130' INT TERM
		return
	fi
	[ "$(id -u)" = 0 ] || die "making Debian roots takes root: use sudo"
	[ "$(uname -m)" = x86_64 ] || die "the roots are made on x86-64 only"
	mkdir -p "$CACHE/roots"
	scratch=$(mktemp -d "$CACHE/roots/run.XXXXXX")
	trap 'rm -rf --one-file-system "$scratch"' EXIT
	scratch=$scratch setpriv --pdeathsig=KILL \
		unshare --mount --pid --kill-child --mount-proc "$0" "$@"
	exit
}

# overlay DIR BASE-ROOT-ARGUMENT...: mount a copy of that root on DIR/root.
overlay() {
	local base

	base=$("$TOP/tools/packaging/test/base-root" "${@:2}") && mkdir -p "$1"/{root,upper,work} &&
		mount -t overlay -o "lowerdir=$base,upperdir=$1/upper,workdir=$1/work,volatile" \
			overlay "$1/root" || return
	rm -f "$1/root/var/lib/man-db/auto-update" # man needs no index, which is slow to make
}
