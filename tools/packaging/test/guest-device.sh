# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cases for the module and the device, which run in a booted guest.

device_is_ready() {
	[ "$(cat /sys/module/tickwheel/version)" = "$VERSION" ]
	[ "$(stat -c '%F %a %U:%G' /dev/tickwheel)" = 'character special file 660 root:tickwheel' ]
}

loaded_at_boot() {
	udevadm settle
	device_is_ready
	systemctl is-active dev-tickwheel.device
	not journalctl --boot --quiet --grep 'ordering cycle'
}

programs() {
	local program

	for program in shared static c++; do
		[ "$(as member "/srv/programs/$program")" = "libtickwheel $VERSION: event 42" ]
	done
}

versions() {
	as outsider tickwheel --version | tee /srv/versions
	[ "$(grep -cF "$VERSION" /srv/versions)" -ge 2 ]
	not grep -i differ /srv/versions
}

# in_service PROPERTY...: use the device from a sandboxed service, as docs/install.md shows.
in_service() {
	systemd-run --quiet --wait --pipe -p DynamicUser=yes -p SupplementaryGroups=tickwheel \
		-p PrivateDevices=yes "${@/#/--property=}" tickwheel after 10ms </dev/null | cat
	return "${PIPESTATUS[0]}"
}

# pretend_newer SED-SCRIPT: the installed module, with one string changed, stands in for a newer one.
pretend_newer() {
	local file

	file=$(modinfo -n tickwheel)
	{ xzcat "$file" || cat "$file"; } | sed "$1" >/srv/new.ko
	objcopy /srv/new.ko # drops the signature, which no longer fits
	case $file in
	*.xz) xz -0 --check=crc32 </srv/new.ko >"$file" ;;
	*) cp /srv/new.ko "$file" ;;
	esac
}

# pretend_source THREE-LETTERS: change the start of the installed module's srcversion.
pretend_source() {
	pretend_newer "s/srcversion=$(modinfo -F srcversion tickwheel | head -c 3)/srcversion=$1/"
}

upgrade_while_open() {
	pretend_source NEW
	exec 3<>/dev/tickwheel
	activate start 2>&1 | grep 'old module stays loaded'
	tickwheel --version 2>&1 | grep -i differ
	as member tickwheel after 10ms
	exec 3>&-
	activate start
	grep ^NEW /sys/module/tickwheel/srcversion
	device_is_ready
}

new_version_alone() {
	pretend_newer "s/\bversion=$VERSION/version=9${VERSION:1}/"
	activate start
	[ "$(cat /sys/module/tickwheel/version)" = "9${VERSION:1}" ]
	pretend_newer "s/\bversion=9${VERSION:1}/version=$VERSION/"
	activate start
	device_is_ready
}

stop_while_open() {
	exec 3<>/dev/tickwheel
	activate stop 2>&1 | grep 'stays loaded'
	[ "$(stat -c '%a %G' /dev/tickwheel)" = '600 root' ]
}

not_loaded() {
	activate stop
	refused modprobe as member tickwheel after 10ms
}

start_without_reboot() {
	activate start
	device_is_ready
	mount_is_ready
}

# Only the out-of-tree (4096) and unknown-key (8192) taints are ours to cause.
untainted() {
	dmesg | tail -n 25
	(($(cat /proc/sys/kernel/tainted) & ~(4096 | 8192))) && return 1
	return 0
}
