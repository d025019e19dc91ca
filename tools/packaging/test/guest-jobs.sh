# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Wheel files and the units, in a booted guest.

SAVED=/var/lib/tickwheel/saved

# eventually COMMAND...
eventually() {
	local deadline=$((SECONDS + 300))

	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.5
	done
}

mount_is_ready() {
	findmnt --types tickwheel --mountpoint /run/tickwheel
	[ "$(stat -c '%a %U:%G' /run/tickwheel)" = '3770 root:tickwheel' ]
	systemctl is-active tickwheel.service
	systemctl is-active tickwheel-save.timer
}

members_share() {
	as member tickwheel put shared tea 1h
	[ "$(stat -c %U:%G /run/tickwheel/shared)" = member:tickwheel ]
	refused tickwheel as outsider tickwheel put shared tea 1h
	as member rm /run/tickwheel/shared
}

# has_run NAME DATA: the worker of the wheel send-mail has had that job, and not as root.
has_run() {
	grep -sx "$1 $2 [1-9][0-9]*" /var/lib/send-mail/log
}

worker_is() {
	[ "$(systemctl is-active tickwheel@send-mail.service)" = "$1" ]
}

# The recipe of docs/install.md.
activation() {
	install -D /dev/stdin /etc/tickwheel/send-mail <<-'END'
		#!/bin/sh
		echo "$TICKWHEEL_NAME $(cat) $(id -u)" >>"$STATE_DIRECTORY/log"
	END
	install -Dm644 /dev/stdin /etc/systemd/system/tickwheel@send-mail.service.d/test.conf <<-END
		[Service]
		Environment=TICKWHEEL_RUN_OPTIONS=--idle=1s
		StateDirectory=send-mail
	END
	as member tickwheel put send-mail later 1d
	systemctl enable --now tickwheel@send-mail.socket
	[ "$(stat -c '%a %U:%G' /run/tickwheel/send-mail)" = '660 root:tickwheel' ]
	sleep 1
	[ "$(systemctl show -P InactiveExitTimestampMonotonic tickwheel@send-mail.service)" = 0 ]
	for name in first second; do
		as member tickwheel put send-mail $name 1s hello
		eventually has_run $name hello
		eventually worker_is inactive
	done
	not has_run later ''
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

interval_save() {
	tickwheel put brief tea 1h
	install -Dm644 /dev/stdin /run/systemd/system/tickwheel-save.timer.d/test.conf <<-END
		[Timer]
		OnActiveSec=1s
		OnUnitActiveSec=5s
	END
	systemctl daemon-reload
	systemctl restart tickwheel-save.timer
	eventually grep -s tea $SAVED/brief/jobs
	rm /run/tickwheel/brief
	eventually test ! -e $SAVED/brief
	systemctl stop tickwheel-save.{timer,service}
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
		ExecStart=sh -c 'ls -A /run/tickwheel >/srv/seen'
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

overdue_job_runs() {
	eventually has_run farewell goodbye
	not has_run later ''
	eventually worker_is inactive
}

torn_file_is_kept() {
	tickwheel put torn tea 1h
	systemctl stop tickwheel.service
	truncate -s -5 $SAVED/torn/jobs
	systemctl stop run-tickwheel.mount
	systemctl start tickwheel.service tickwheel@send-mail.socket
	[ ! -e /run/tickwheel/torn ]
	grep tea /var/lib/tickwheel/failed.*/torn/jobs
	jobs_are_intact
}

# upgrade_waits PATTERN
upgrade_waits() {
	activate start &>/srv/said
	grep "$1" /srv/said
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

upgrade_with_full_disk() {
	mount -t tmpfs -o size=4k tmpfs $SAVED
	trap 'umount $SAVED' EXIT
	upgrade_waits 'could not be saved'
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
	exec 3<'/run/tickwheel/.the jobs'
	activate stop 2>&1 | grep 'nothing saves them'
	[ "$(stat -c '%a %G' /run/tickwheel)" = '700 root' ]
	activate start
	mount_is_ready
	jobs_are_intact
}

removal() {
	tickwheel put send-mail last 1d
	"$(cat /srv/stage)" uninstall 2>&1 | grep 'saved jobs stay in /var/lib/tickwheel'
	grep last $SAVED/send-mail/jobs
	[ ! -e /run/tickwheel ]
	[ ! -e /sys/module/tickwheel ]
	[ ! -e /dev/tickwheel ]
}
