# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cases that upgrade from the last release, which run in a booted guest. Each starts as a real
# upgrade does: the old module holds jobs, the old units are active, and the new files arrive.

OLD=/srv/old-files

old_tickwheel() {
	$OLD/bin/tickwheel "$@"
}

old_module_is_loaded() {
	[ "$(cat /sys/module/tickwheel/version)" = "$OLD_VERSION" ]
}

# This is the downgrade of docs/install.md. The old units hide the new ones from /run.
run_old_release() {
	tickwheel put carried downgraded 1d
	mkdir -p "$STORE/saved/carried"
	old_tickwheel save carried "$STORE/saved/carried/jobs"
	activate stop
	rm -r "$STORE/journal"

	install -Dm644 /dev/stdin /etc/systemd/system/run-tickwheel.mount.d/test.conf <<-END
		[Mount]
		Options=mode=3770,gid=tickwheel,nr_inodes=77
	END
	cp $OLD/units/* /run/systemd/system
	systemctl daemon-reload
	insmod $OLD/tickwheel.ko*
	mount --internal-only --mkdir -t tickwheel -o mode=3770,gid=tickwheel,nr_inodes=77 \
		tickwheel /run/tickwheel
	systemctl start tickwheel.service tickwheel-save.timer
	old_tickwheel put carried overdue now hello
	old_tickwheel put --every 1h carried periodic 1d
	old_tickwheel put carried parked never
}

new_files_arrive() {
	rm /run/systemd/system/{run-tickwheel.mount,tickwheel.service,tickwheel-save.*}
	systemctl daemon-reload
}

old_module_stays() {
	activate start &>/srv/said
	cat /srv/said
	grep 'old module stays loaded' /srv/said
	old_module_is_loaded
}

# jobs_came_across [NAME...]: these jobs were put as well as the usual four.
jobs_came_across() {
	has_jobs carried downgraded overdue periodic parked "$@"
	device_is_ready
	mount_is_ready
	findmnt --options nr_inodes=77 /run/tickwheel
	[ "$(timeout 300 tickwheel run carried --count 1 -- cat)" = hello ]
	not ls -d "$STORE/saved"
	not ls -d "$STORE/failed."*
	[ -z "$(systemctl list-units --all --no-legend tickwheel-save.timer)" ]
	rm /run/tickwheel/carried
}

old_module_unloads_at_once() {
	run_old_release
	new_files_arrive
	activate start
	jobs_came_across
}

# Ends the stand-in's sleep, as if a minute had passed, and looks for the job in the saved copy.
is_saved_in_time() {
	local pid child

	pid=$(systemctl show -P MainPID tickwheel.service)
	read -r child <"/proc/$pid/task/$pid/children" || true
	[ "$(cat "/proc/$child/comm")" != sleep ] || kill "$child"
	grep "^job $1 " "$STORE/saved/carried/jobs"
}

old_module_has_open_device() {
	run_old_release
	exec 3<>/dev/tickwheel
	new_files_arrive
	old_module_stays
	refused reload tickwheel put carried refused 1d
	old_tickwheel put carried meanwhile 1d
	eventually is_saved_in_time meanwhile
	old_tickwheel put carried asked 1d
	systemctl start tickwheel-save
	grep '^job asked ' "$STORE/saved/carried/jobs"
	old_tickwheel put carried last 1d
	exec 3>&-
	systemctl reload tickwheel
	jobs_came_across meanwhile asked last
}

# A stale initramfs loads the old module before the mount, whose Options= lack the journal.
old_module_is_loaded_at_boot() {
	tickwheel put waiting tea 1d
	activate stop
	insmod $OLD/tickwheel.ko*
	systemctl start --job-mode=ignore-dependencies run-tickwheel.mount
	not systemctl is-active tickwheel.service
	findmnt --options journal,nr_inodes=77 /run/tickwheel
	systemctl start tickwheel.service
	has_jobs waiting tea
	udevadm settle
	device_is_ready
}

# A service keeps its wheel open until the shutdown, and puts one more job then.
old_module_stays_loaded() {
	systemctl disable --now user.service tickwheel@send-mail.socket --no-reload
	run_old_release
	old_tickwheel put carried cancelled 1d
	systemd-run --service-type=exec -p StandardInput=file:/run/tickwheel/carried \
		-p ExecStop="$OLD/bin/tickwheel put carried farewell 1d" sleep infinity
	new_files_arrive
	old_module_stays
	old_tickwheel put carried meanwhile 1d
	old_tickwheel cancel carried cancelled
}

old_jobs_came_through() {
	jobs_came_across meanwhile farewell
}
