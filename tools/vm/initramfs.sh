# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Assemble a guest's files in $root, for the Debian architecture $arch.

# root_add HOSTPATH [GUESTPATH]
root_add() {
	local to=$root/${2:-$(realpath -s "$1")}

	[ -e "$1" ] || die "cannot add $1 to the guest: no such file"
	mkdir -p "$(dirname "$to")"
	cp -RHT --preserve=mode,timestamps "$1" "$to"
}

# root_create DIR ARCH
root_create() {
	local busybox

	root=$1 arch=$2
	# Installing busybox would make the host rebuild its initrd, so it is only unpacked.
	busybox=$(debian_cached busybox "$arch" busybox-static)
	mkdir -p "$root"/{dev,etc,out,proc,run/tickwheel,sys,tmp}
	chmod 755 "$root"
	chmod 1777 "$root/tmp"
	root_add "$(find "$busybox" -type f -path '*/bin/busybox')" /bin/busybox
	root_add "$TOP/tools/vm/guest/init" /init
	root_add "$TOP/tools/vm/guest/run-tests" /bin/run-tests
	printf '%s\n' root:x:0:0::/tmp:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: tickwheel:x:900: nogroup:x:65534: >"$root/etc/group"
	echo 'tickwheel /run/tickwheel tickwheel mode=3770,gid=900 0 0' >"$root/etc/fstab"
	echo '127.0.0.1 localhost' >"$root/etc/hosts"
}

# root_add_driver DIR NAME [PARAMETER...]: have init load that module of DIR, after those that it
# depends on. A module that is there already keeps its parameters.
root_add_driver() {
	local name=${2//-/_} packed other

	[ ! -e "$root/drivers/$name.ko" ] || return 0
	packed=$(find "$1" -name "${name//_/[-_]}.ko.xz")
	[ -n "$packed" ] || die "Debian's kernel has no module named '$2'; it may be built in"
	mkdir -p "$root/drivers"
	xz -dc "$packed" >"$root/drivers/$name.ko"
	for other in $(sed -zn 's/^depends=//p' "$root/drivers/$name.ko" | tr ',\0' '  '); do
		root_add_driver "$1" "$other"
	done
	echo "$name ${*:3}" >>"$root/drivers/order"
}

# Bring the shared libraries along; glibc loads libgcc_s by itself to end a thread.
root_add_libraries() {
	local library

	{
		find "$root" -type f \( -perm -u+x -o -name '*.so*' \) -exec ldd {} + 2>/dev/null || true
		ldconfig -p | grep 'libgcc_s.*x86-64'
	} | sed -n 's|^\t\(.* => \)\?\(/[^ ]*\).*|\2|p' | sort -u | while read -r library; do
		[[ $library = "$root"/* || -e $root/$library ]] || root_add "$library"
	done
}

# ldd cannot read a foreign program, so the guest gets every library that a test could need.
root_add_arm64_libraries() {
	local libraries library

	libraries=$("$TOP/tools/vm/arm64-libraries")
	for library in /usr/aarch64-linux-gnu/lib/{ld-linux-aarch64,libc,libm,libgcc_s}.so.? \
		$(find "$libraries" -name '*.so.?'); do
		root_add "$library" "/lib/${library##*/}"
	done
}

# root_pack ARCHIVE
root_pack() {
	if [ "$arch" = arm64 ]; then root_add_arm64_libraries; else root_add_libraries; fi
	chmod -R a+rX "$root"
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$1"
}
