# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# These functions list what is installed where. The caller defines "put MODE SOURCE PATH" and "link
# TARGET PATH", so one list serves both installation and removal.

SONAME=libtickwheel.so.1
MANDIR=$PREFIX/share/man
LIBEXECDIR=$PREFIX/libexec/tickwheel
BOOTDIR=/usr/libexec/tickwheel
case $PREFIX in
/usr | /usr/local) UNITDIR=$PREFIX/lib/systemd/system ;;
*) UNITDIR=/etc/systemd/system ;;
esac
# systemd reads its units before it has mounted any file system but / and /usr.
if [[ -z $DESTDIR && $PREFIX = /usr/local ]] && mountpoint -q /usr/local; then
	UNITDIR=/etc/systemd/system
fi

pkg_config() {
	cat <<EOF
prefix=$PREFIX
libdir=${LIBDIR/#"$PREFIX"\//\$\{prefix\}/}
includedir=\${prefix}/include

Name: tickwheel
Description: Millions of timers on one file descriptor
Version: $VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir} -ltickwheel
Libs.private: -pthread
EOF
}

library_functions() {
	sed -n 's/^[a-z].*[ *]\(tickwheel_[a-z_]*\)(.*/\1/p' tools/lib/tickwheel.h
}

userspace_files() {
	local name

	put 755 "$O/bin/tickwheel" "$PREFIX/bin/tickwheel"
	put 644 tools/cli/tickwheel.bash "$PREFIX/share/bash-completion/completions/tickwheel"

	put 644 "$O/lib/libtickwheel.a" "$LIBDIR/libtickwheel.a"
	put 644 "$O/lib/libtickwheel.so.$VERSION" "$LIBDIR/libtickwheel.so.$VERSION"
	link "libtickwheel.so.$VERSION" "$LIBDIR/$SONAME"
	link "$SONAME" "$LIBDIR/libtickwheel.so"
	put 644 <(pkg_config) "$LIBDIR/pkgconfig/tickwheel.pc"
	put 644 tools/lib/tickwheel.h "$PREFIX/include/tickwheel.h"
	put 644 module/uapi/linux/tickwheel.h "$PREFIX/include/linux/tickwheel.h"

	put 644 tools/cli/tickwheel.1 "$MANDIR/man1/tickwheel.1"
	put 644 tools/lib/libtickwheel.3 "$MANDIR/man3/libtickwheel.3"
	put 644 tools/packaging/tickwheel.4 "$MANDIR/man4/tickwheel.4"
	for name in $(library_functions); do
		link libtickwheel.3 "$MANDIR/man3/$name.3"
	done
}

# udev, systemd and dracut do not search an arbitrary prefix.
system_files() {
	local dir=/etc dracut=/etc

	[ "$PREFIX" != /usr ] || dir=/usr/lib dracut=/usr/lib/dracut
	put 644 tools/packaging/60-tickwheel.rules "$dir/udev/rules.d/60-tickwheel.rules"
	put 644 tools/packaging/modules-load.conf "$dir/modules-load.d/tickwheel.conf"
	put 644 tools/packaging/dracut.conf "$dracut/dracut.conf.d/60-tickwheel.conf"
	# A staged installation cannot create the group, so it asks systemd-sysusers to do so.
	[ -z "$DESTDIR" ] || put 644 tools/packaging/sysusers.conf "$dir/sysusers.d/tickwheel.conf"
}

# The boot needs these programs before PREFIX may be mounted, so they include a copy of the command.
boot_programs() {
	local name sbin=/sbin

	for name in activate no-journal unmount writer; do
		put 755 "tools/packaging/$name" "$BOOTDIR/$name"
	done
	if [ "$PREFIX" = /usr ]; then
		link ../../bin/tickwheel "$BOOTDIR/tickwheel"
	else
		put 755 "$O/bin/tickwheel" "$BOOTDIR/tickwheel"
		link "$BOOTDIR/activate" "$LIBEXECDIR/activate"
	fi
	# Without systemd, 1.2.0 had cron and the shutdown run "wheels save".
	link "$BOOTDIR/no-journal" "$LIBEXECDIR/wheels"
	# mount(8) looks in /sbin, which is a link wherever packages may not use it.
	[[ -z $DESTDIR || $PREFIX != /usr ]] || sbin=/usr/sbin
	put 755 tools/packaging/mount.tickwheel $sbin/mount.tickwheel
}

# The links need no systemctl, so they work in a staged tree too. The second starts the writer with
# its mount, even if fstab or a person makes that.
systemd_files() {
	local unit

	for unit in tools/packaging/systemd/*; do
		put 644 <(text=$(<"$unit") && echo "${text//@PREFIX@/"$PREFIX"}") "$UNITDIR/${unit##*/}"
	done
	put 755 tools/packaging/worker-users "$UNITDIR-generators/tickwheel-worker-users"
	link ../run-tickwheel.mount "$UNITDIR/sysinit.target.wants/run-tickwheel.mount"
	link ../tickwheel.service "$UNITDIR/run-tickwheel.mount.wants/tickwheel.service"
}

# Prints the files that 1.2.0 installed and that nothing overwrites.
obsolete_files() {
	local unit

	echo "$UNITDIR/tickwheel-save.timer"
	[[ $PREFIX = /usr/local && $UNITDIR = /etc/* ]] || return 0
	for unit in {,sysinit.target.wants/}run-tickwheel.mount tickwheel{,@,-save}.service \
		tickwheel@.socket tickwheel-save.timer; do
		echo "$PREFIX/lib/systemd/system/$unit"
	done
}

# module_sources DIR installs the module's source in DIR. DKMS does not build kunit/, but kbuild's
# "clean" descends into it.
module_sources() {
	local file

	find dkms.conf Kbuild module kunit ! -name '*.mod.c' \
		\( -name '*.[ch]' -o -name Kbuild -o -name dkms.conf \) | while read -r file; do
		put 644 "$file" "$1/$file"
	done
}
