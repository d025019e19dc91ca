# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Cases that must hold after an installation from packages or from source. They also leave
# the files that the booted guest needs.

# shellcheck source=tools/packaging/test/checks.sh
. "$(dirname "$0")/checks.sh"

add_users() {
	useradd --no-create-home --home-dir / member
	useradd --no-create-home --home-dir / outsider
	all_paths >/srv/paths
}

# install_old PREFIX COMMAND...: install the last release, and keep its files for the guest.
install_old() {
	local old=/srv/old-files

	"${@:2}"
	module_is "$(newest_kernel)" "$OLD_VERSION"
	mkdir -p $old/{bin,libexec,units}
	cp "$(modinfo -k "$(newest_kernel)" -n tickwheel)" $old
	cp "$1/bin/tickwheel" $old/bin
	cp -r "$1/libexec/tickwheel" $old/libexec
	cp "$1"/lib/systemd/system/{run-tickwheel.mount,tickwheel.service,tickwheel-save.*} $old/units
	sed -i "s|$1/libexec|$old/libexec|" $old/units/*
}

# no_stray_files PREFIX
no_stray_files() {
	[ -e "$1/lib/systemd/system/tickwheel.service" ]
	[ ! -e "$1/lib/systemd/system/tickwheel-save.timer" ]
	[ "$(echo "$1"/include/linux/tickwheel*)" = "$1/include/linux/tickwheel.h" ]
}

build_programs() {
	local -a flags=(-Wall -Wextra -Werror -pedantic) shared static

	[ "$(pkg-config --modversion tickwheel)" = "$VERSION" ]
	read -ra shared < <(pkg-config --cflags --libs tickwheel)
	read -ra static < <(pkg-config --static --cflags --libs tickwheel)
	mkdir /srv/programs
	cd /srv/programs || return
	cp "$HERE/program.c" .
	cc -std=c99 "${flags[@]}" -o shared program.c "${shared[@]}"
	cc -static "${flags[@]}" -o static program.c "${static[@]}"
	c++ "${flags[@]}" -o c++ -x c++ program.c "${shared[@]}"
	ldd shared | grep 'libtickwheel\.so\.1 => /'
	nm -D shared | grep 'tickwheel_open@[A-Z]'
}

manual_pages() {
	local -a functions

	mapfile -t functions < <(nm -D --defined-only --without-symbol-versions \
		"$(pkg-config --variable=libdir tickwheel)/libtickwheel.so" | awk '$2 == "T" { print $3 }')
	[ ${#functions[@]} != 0 ]
	man -w 1 tickwheel
	man -w 4 tickwheel
	man -w 3 libtickwheel "${functions[@]}"
}

units() {
	systemd-analyze verify run-tickwheel.mount tickwheel{,-save}.service \
		tickwheel@x.{socket,service} &>/srv/verify || true
	not grep -i -e tickwheel -e failed /srv/verify
}

# This plans a boot in which /usr/local needs the network, and an ordinary service sets the clock.
no_ordering_cycle() {
	local unit

	mkdir -p /srv/units/multi-user.target.wants
	cd /srv/units || return
	printf '%s\n' '[Mount]' What=server:/local Where=/usr/local Type=nfs >usr-local.mount
	printf '%s\n' '[Unit]' {Wants,Before}={network-online,time-set}.target \
		'[Service]' ExecStart=true >late.service
	for unit in usr-local.mount late.service tickwheel@x.socket; do
		ln -s "../$unit" multi-user.target.wants
	done
	SYSTEMD_UNIT_PATH=$PWD: SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no \
		multi-user.target &>/srv/verify || true
	not grep -i 'ordering cycle' /srv/verify
	for unit in usr-local.mount late.service tickwheel.service tickwheel@x.socket; do
		grep "Installed new job $unit/start" /srv/verify
	done
}

# completion PREFIX
completion() {
	# shellcheck source=/dev/null
	. "$1/share/bash-completion/completions/tickwheel"
	complete -p tickwheel
}

second_kernel() {
	local first

	first=$(newest_kernel)
	all_paths >/srv/paths.before
	apt-get install -y /srv/next-kernel/*.deb
	not grep -q 'bad exit [s]tatus' /srv/output
	[ "$(newest_kernel)" != "$first" ]
	module_is "$first" "$VERSION"
	module_is "$(newest_kernel)" "$VERSION"

	# The removal is not to blame for the files that the new kernel added or deleted.
	all_paths >/srv/paths.after
	comm -23 /srv/paths.before /srv/paths.after | comm -23 /srv/paths - >/srv/paths.kept
	comm -13 /srv/paths.before /srv/paths.after | grep -v tickwheel |
		sort -u - /srv/paths.kept >/srv/paths
}

# check_installed PREFIX
check_installed() {
	check "the module is built for the root's kernel" module_is "$(newest_kernel)" "$VERSION"
	check "the group exists" usermod -aG tickwheel member
	check "C, static C and C++ programs build with pkg-config" build_programs
	check "man finds the command, the device and every function" manual_pages
	check "systemd finds no fault in the units" units
	check "a late /usr/local or clock makes no ordering cycle" no_ordering_cycle
	check "the old timer and the feed's header are not installed" no_stray_files "$1"
	check "the bash completion loads" completion "$1"
	check "a second kernel gets its own build" second_kernel
	echo "$0" >/srv/stage
}
