# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cases for wheel files over a reboot, a reload and a removal, which run in a booted guest.

STORE=/var/lib/tickwheel

# eventually COMMAND...
eventually() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.5
	done
}

mount_is_ready() {
	findmnt --types tickwheel --options journal --mountpoint /run/tickwheel
	[ "$(stat -c '%a %U:%G' /run/tickwheel)" = '3770 root:tickwheel' ]
	eventually has_writer
}

has_writer() {
	local pid

	pid=$(systemctl show -P MainPID tickwheel.service)
	[ "$(cat "/proc/$pid/comm")" = tickwheel ] && systemctl is-active tickwheel.service
}

# has_jobs WHEEL NAME...: the wheel has these jobs and no other.
has_jobs() {
	tickwheel save "$1" - | awk '$1 == "job" { print $2 }' | sort |
		diff <(printf '%s\n' "${@:2}" | sort) -
}

members_share() {
	as member tickwheel put shared tea 1h
	[ "$(stat -c %U:%G /run/tickwheel/shared)" = member:tickwheel ]
	refused tickwheel as outsider tickwheel put shared tea 1h
	as member rm /run/tickwheel/shared
}

# in_container COMMAND...: as a member, with no device, no /run/tickwheel, and one wheel.
in_container() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --pid --net --ipc --uts --fork --kill-child bash -ec '
		mount -t tmpfs -o mode=755 tmpfs /mnt
		cd /mnt
		mkdir usr
		cp -d /bin /sbin /lib /lib64 .
		touch wheel
		mount --bind /usr usr
		mount --bind /run/tickwheel/send-mail wheel
		mkdir proc
		mount -t proc proc proc
		pivot_root . .
		umount --lazy .
		exec setpriv --reuid=4242 --regid=4242 --groups="$(stat -c %g /wheel)" "$@"' - "$@"
}

container_puts() {
	in_container tickwheel put /wheel boxed now hello
	eventually has_run boxed hello
}

# The wheel's clock is the calendar, so a save of it gives the same text in any boot.
snapshot() {
	tickwheel save '.the jobs' /srv/snapshot
	sort /srv/snapshot
	stat -c '%a %U:%G' '/run/tickwheel/.the jobs'
}

before_reboot() {
	as member tickwheel create --clock realtime --tick 10ms --mode 640 '.the jobs'
	printf 'a\0b\n\377' | tickwheel put '.the jobs' binary 1d -
	tickwheel put --every 1h '.the jobs' periodic 1d
	tickwheel put '.the jobs' parked never
	snapshot >/srv/jobs
	[ "$(grep -cE 'binary|periodic|parked' /srv/jobs)" = 3 ]

	cat >/etc/systemd/system/user.service <<-END
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=sh -c 'systemctl is-active tickwheel >/srv/seen; ls -A /run/tickwheel >>/srv/seen'
		ExecStop=tickwheel put send-mail farewell 2s goodbye
		[Install]
		WantedBy=multi-user.target
	END
	systemctl enable --now user.service
	rm /srv/seen
	# No worker runs the last job before the reboot.
	systemctl stop tickwheel@send-mail.{socket,service}
}

jobs_are_intact() {
	snapshot | diff /srv/jobs -
}

services_start_late() {
	grep -x active /srv/seen
	grep -x '.the jobs' /srv/seen
}

overdue_job_runs() {
	eventually has_run farewell goodbye
	not has_run later ''
	eventually worker_is inactive
}

# upgrade_waits PATTERN
upgrade_waits() {
	activate start &>/srv/said
	grep "$1" /srv/said
	has_writer
	grep 'old module stays loaded' /srv/said
	not grep ^JOB /sys/module/tickwheel/srcversion
	jobs_are_intact
}

upgrade_with_open_file() {
	pretend_source JOB
	exec 3<'/run/tickwheel/.the jobs'
	upgrade_waits 'is in use'
}

upgrade_with_container() {
	coproc in_container sh -c 'echo started && read line && tickwheel put /wheel still now here'
	read -r <&"${COPROC[0]}"
	upgrade_waits 'has a bind mount'
	echo >&"${COPROC[1]}"
	wait
	eventually has_run still here
}

upgrade_with_ids() {
	/srv/programs/static /run/tickwheel/ids
	upgrade_waits "'ids' is not a job wheel"
	rm /run/tickwheel/ids
}

upgrade_carries_jobs() {
	mount -o remount,size=123m /run/tickwheel
	findmnt --noheadings --output OPTIONS /run/tickwheel >/srv/options
	systemctl reload tickwheel
	grep ^JOB /sys/module/tickwheel/srcversion
	findmnt --noheadings --output OPTIONS /run/tickwheel | diff /srv/options -
	mount_is_ready
	jobs_are_intact
	tickwheel put send-mail upgraded now hello
	eventually has_run upgraded hello
}

stop_while_busy() {
	tickwheel put busy before 1d
	exec 3</run/tickwheel/busy
	activate stop 2>&1 | grep 'stays loaded'
	[ "$(stat -c '%a %G' /run/tickwheel)" = '700 root' ]
	tickwheel put busy meanwhile 1d
	activate start
	mount_is_ready
	has_jobs busy before meanwhile
}

removal() {
	tickwheel put busy last 1d
	cp "$(command -v tickwheel)" /srv/tickwheel
	"$(cat /srv/stage)" uninstall 2>&1 | grep "jobs stay in $STORE"
	/srv/tickwheel export $STORE /srv/exported
	grep -r '^job last ' /srv/exported
	getent group tickwheel
	[ ! -e /run/tickwheel ]
	[ ! -e /sys/module/tickwheel ]
	[ ! -e /dev/tickwheel ]
}
