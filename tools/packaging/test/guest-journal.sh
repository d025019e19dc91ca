# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cases for the journal and its service, which run in a booted guest.

# The reset writes nothing back, and ends QEMU. No worker is running.
put_cancel_and_cut_the_power() {
	tickwheel put send-mail cancelled now hello
	sync
	tickwheel put send-mail put now hello
	tickwheel cancel send-mail cancelled
	echo 'never synced' >/srv/canary
	echo b >/proc/sysrq-trigger
}

only_the_put_job_runs() {
	not grep -s synced /srv/canary
	eventually has_run put hello
	eventually worker_is inactive
	[ "$(grep -c '^put ' /var/lib/send-mail/log)" = 1 ]
	not has_run cancelled hello
	has_jobs send-mail later
}

# After this, the mount has only what the store had.
remount() {
	systemctl restart run-tickwheel.mount
	mount_is_ready
}

writer_is_killed() {
	local pid round

	tickwheel put name-0 tea 1d
	# systemd would usually give up after five restarts.
	for round in 1 2 3 4 5 6; do
		pid=$(systemctl show -P MainPID tickwheel.service)
		[ "$(cat "/proc/$pid/oom_score_adj")" = -1000 ]
		mv /run/tickwheel/name-{$((round - 1)),$round}
		kill -KILL "$pid"
		# This returns once the next writer has synced.
		tickwheel put rounds $round 1d
	done
	remount
	[ "$(echo /run/tickwheel/name-*)" = /run/tickwheel/name-6 ]
	has_jobs name-6 tea
}

service_is_stopped() {
	tickwheel put stopped finished now
	tickwheel put stopped cancelled 1d
	tickwheel put stopped kept 1d
	systemctl stop tickwheel.service
	tickwheel run stopped --count 1 -- true
	# The cancel takes effect at once, and then waits for a writer.
	tickwheel cancel stopped cancelled &
	eventually has_jobs stopped kept
	systemctl start tickwheel.service
	wait
	has_jobs stopped kept
	remount
	has_jobs stopped kept
}

unwritten_change() {
	tickwheel put unwritten tea 1d
	systemctl stop tickwheel.service
	rm /run/tickwheel/unwritten
	refused 'not on the disk' /usr/libexec/tickwheel/unmount
	systemctl start tickwheel.service
	remount
	[ ! -e /run/tickwheel/unwritten ]
}

disk_is_full() {
	local data

	systemctl stop run-tickwheel.mount
	mount -t tmpfs -o size=12m,mode=700 tmpfs "$STORE"
	trap 'systemctl stop run-tickwheel.mount && umount "$STORE" && systemctl start tickwheel' EXIT
	systemctl start tickwheel.service
	tickwheel put removed tea 1d
	tickwheel put large kept 1d
	printf -v data '%4000s' ''
	seq -f "put %g 1d data ${data// /x}" 2000 | tickwheel pipe --wheel large >/dev/null || true
	grep -x 'tickwheel-journal:.failing' /run/tickwheel/large
	not tickwheel put large refused 1d
	rm /run/tickwheel/removed
	remount
	[ "$(ls /run/tickwheel)" = large ]
	tickwheel save large - | grep '^job kept '
}

mounted_by_hand() {
	systemctl stop tickwheel@send-mail.{socket,service}
	refused busy umount /run/tickwheel
	systemctl stop tickwheel.service
	umount /run/tickwheel
	eventually not systemctl is-active run-tickwheel.mount
	mount -t tickwheel none /run/tickwheel
	jobs_are_intact
	mount_is_ready
}

# The copy of "earlier" stands for one that the removal of 1.2.0 left.
no_journal() {
	mkdir -p "$STORE/saved/earlier"
	tickwheel put earlier tea 1d
	tickwheel save earlier "$STORE/saved/earlier/jobs"
	rm /run/tickwheel/earlier
	systemctl stop run-tickwheel.mount
	mkdir -p /run/by-hand
	mount -t tickwheel none /run/by-hand
	tickwheel put /run/by-hand/by-hand first 1d
	mount --bind /run/by-hand /run/tickwheel
	umount /run/by-hand

	exec 3</run/tickwheel/by-hand
	activate start 2>&1 | grep 'has no journal yet'
	grep '^job first ' "$STORE/saved/by-hand/jobs"
	tickwheel put by-hand second 1d
	exec 3<&-
	systemctl reload tickwheel
	has_jobs by-hand first second
	has_jobs earlier tea
	jobs_are_intact
	mount_is_ready
}

without_systemd() {
	systemctl stop run-tickwheel.mount
	trap 'systemctl start tickwheel' EXIT
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount bash -exc '
		mount -t tmpfs -o mode=755 tmpfs /run
		"$1" start
		trap "$1 stop" EXIT
		tickwheel put plain first 1d
		read -r pid </run/tickwheel.pid
		kill -KILL $(cat /proc/$pid/task/$pid/children)
		tickwheel put plain second 1d
		"${1%/*}/wheels" save' - "${prefix:?}/libexec/tickwheel/activate"
	[ ! -e /sys/module/tickwheel ]
	activate start
	has_jobs plain first second
}
