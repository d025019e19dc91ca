# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions add the module's source to DKMS, build it, and remove it again.

# Sets $kernels to those in KVER, or else to every supported kernel whose headers are installed.
dkms_choose_kernels() {
	local supported build release hint

	hint="on Debian: apt-get install dkms linux-headers-$(uname -r)"
	command -v dkms >/dev/null || die "DKMS is not installed ($hint)"
	read -ra kernels <<<"$KVER"
	for release in "${kernels[@]}"; do
		[ -e "/lib/modules/$release/build/Makefile" ] ||
			die "kernel $release has no headers at /lib/modules/$release/build"
	done
	[ ${#kernels[@]} = 0 ] || return 0

	supported=$(sed -n 's/^BUILD_EXCLUSIVE_KERNEL="\(.*\)"/\1/p' dkms.conf)
	for build in /lib/modules/*/build; do
		release=$(basename "${build%/build}")
		if [[ -e $build/Makefile && $release =~ $supported ]]; then
			kernels+=("$release")
		fi
	done
	[ ${#kernels[@]} != 0 ] || die "no kernel from 5.10 on has its headers installed ($hint)"
}

dkms_versions() {
	dkms status -m tickwheel | sed -n 's|^tickwheel[/,] *\([^,:]*\).*|\1|p' | sort -u
}

dkms_remove() {
	local known

	for known in $(dkms_versions); do
		dkms remove "tickwheel/$known" --all
		rm -rf "/usr/src/tickwheel-$known"
	done
}

# dkms_try DIR builds the new source in DIR and exits if that fails, so that a working module is
# never removed for one that does not build.
dkms_try() {
	local release

	mkdir "$1/tree"
	for release in "${kernels[@]}"; do
		say "checking that the new module builds for $release"
		dkms build "tickwheel/$VERSION" -k "$release" --sourcetree "$1" \
			--dkmstree "$1/tree" >"$1/log" 2>&1 && continue
		tail -n 20 "$1/log" "$1/tree/tickwheel/$VERSION/build/make.log" >&2 || true
		die "the module does not build for $release; nothing was changed"
	done
}

dkms_install() {
	local name=tickwheel-$VERSION release

	scratch=$(mktemp -d /var/tmp/tickwheel.XXXXXX)
	trap 'rm -rf "$scratch"' EXIT
	module_sources "$scratch/$name"
	if [ "$(dkms_versions)" != "$VERSION" ] || ! diff -r "$scratch/$name" "/usr/src/$name" &>/dev/null
	then
		[ -z "$(dkms_versions)" ] || dkms_try "$scratch"
		dkms_remove
		rm -rf "/usr/src/$name"
		module_sources "/usr/src/$name"
		dkms add "tickwheel/$VERSION"
	fi
	for release in "${kernels[@]}"; do
		dkms install "tickwheel/$VERSION" -k "$release"
	done
}
