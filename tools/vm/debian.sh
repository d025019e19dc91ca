# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpack Debian packages of any suite and architecture without installing them.

APT_OPTIONS='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

# debian_mirror [security]: print the archive that this machine's apt uses.
debian_mirror() {
	local label=Debian${1:+-Security} uri

	# shellcheck disable=SC2016 # apt expands it
	uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $label" 2>/dev/null | sort -u | sed -n 1p)
	if [ -z "$uri" ] && [ -n "${DEBIAN_MIRROR:-}" ]; then
		uri=${DEBIAN_MIRROR%/}${1:+-security}
	fi
	[ -n "$uri" ] || die "apt knows no $label archive: run 'apt-get update', or set DEBIAN_MIRROR"
	echo "$uri"
}

# debian_apt COMMAND ARG...: run apt-get or apt-cache on the lists that debian_use chose.
debian_apt() {
	flock "$APT_DIR/lock" "$1" -o Dir::Etc::sourcelist="$APT_DIR/sources.list" -o Dir::Etc::sourceparts=/dev/null \
		-o Dir::State::lists="$APT_DIR/lists" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$APT_DIR" -o APT::Architecture="$APT_ARCH" \
		-o APT::Architectures="$APT_ARCH" -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}"
}

# debian_use SUITE [ARCH]: select the archive and refresh its private lists.
debian_use() {
	local suite=$1 main security

	APT_ARCH=${2:-amd64}
	APT_DIR=$CACHE/apt/$suite-$APT_ARCH
	mkdir -p "$APT_DIR/lists/partial"
	main=$(debian_mirror)
	echo "deb $APT_OPTIONS $main $suite main" >"$APT_DIR/sources.$$"
	if [ "$suite" = bookworm ]; then
		security=$(debian_mirror security)
		echo "deb $APT_OPTIONS $security $suite-security main" >>"$APT_DIR/sources.$$"
	fi
	# Another job may be reading the list.
	mv "$APT_DIR/sources.$$" "$APT_DIR/sources.list"
	debian_apt apt-get -qq update >&2
}

# debian_depends PACKAGE REGEX: print its first dependency that matches.
debian_depends() {
	debian_apt apt-cache depends "$1" | awk -v want="$2" '
		$1 ~ /Depends:$/ && $2 ~ want && !found++ { print $2 }
		END { exit !found }' || die "$1 has no dependency like $2"
}

# debian_unpack DIR PACKAGE...: download the packages, and extract them into DIR.
debian_unpack() {
	local dir=$1 debs deb

	shift
	mkdir -p "$dir"
	debs=$(mktemp -d "$APT_DIR/debs.XXXXXX")
	(cd "$debs" && debian_apt apt-get -qq download "$@" >&2) || return
	for deb in "$debs"/*.deb; do
		dpkg-deb -x "$deb" "$dir" || return
	done
	rm -r "$debs"
}

# debian_source DIR PACKAGE: unpack the package's upstream source, from the host's release.
debian_source() {
	local release main

	release=$(host_suite)
	main=$(debian_mirror)
	APT_ARCH=amd64 APT_DIR=$CACHE/apt/$release-source
	mkdir -p "$APT_DIR/lists/partial"
	echo "deb-src $APT_OPTIONS $main $release main" >"$APT_DIR/sources.list"
	debian_apt apt-get -qq update >&2
	(cd "$1" && debian_apt apt-get -qq --download-only source "$2" >&2)
	tar -C "$1" --strip-components=1 -xf "$1"/*.orig.tar.?z
}

# debian_cached NAME ARCH PACKAGE...: print the directory of the cache that holds the packages.
debian_cached() (
	local release unpacked

	set -e
	release=$(host_suite)
	unpacked=$CACHE/unpacked/$1-$2-$release-$(sha256sum <<<"${*:3}" | cut -c1-8)
	mkdir -p "$CACHE/unpacked"
	exec 9>"$unpacked.lock"
	flock 9
	if [ ! -d "$unpacked" ]; then
		debian_use "$release" "$2"
		debian_unpack "$unpacked.tmp" "${@:3}"
		mv "$unpacked.tmp" "$unpacked"
	fi
	echo "$unpacked"
)
