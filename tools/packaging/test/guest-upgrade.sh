# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cases that upgrade from the last release's module, which run in a booted guest. Each
# starts as a real upgrade does: the new files are installed, and the old module holds jobs.

old_tickwheel() {
	/srv/old-files/tickwheel "$@"
}

old_module_is_loaded() {
	[ "$(cat /sys/module/tickwheel/version)" = "$OLD_VERSION" ]
}

load_old_module_with_jobs() {
	activate stop
	rm -rf /var/lib/tickwheel
	insmod /srv/old-files/tickwheel.ko*
	systemctl start tickwheel.service
	old_module_is_loaded
	old_tickwheel put carried overdue now hello
	old_tickwheel put carried later 1d
	old_tickwheel put --every 1h carried periodic 1d
	old_tickwheel put carried parked never
}

# The timer's save runs during the wait too, and must not drop a job.
old_module_stays() {
	activate start &>/srv/said
	cat /srv/said
	grep 'old module stays loaded' /srv/said
	old_module_is_loaded
	systemctl start tickwheel-save.service
}

# upgrade_keeps_jobs [NAME...]: these jobs were put as well as the usual four.
upgrade_keeps_jobs() {
	local name

	activate start
	device_is_ready
	mount_is_ready
	tickwheel list carried | tee /srv/carried
	for name in overdue later periodic parked "$@"; do
		grep -w "$name" /srv/carried
	done
	[ "$(timeout 300 tickwheel run carried --count 1 -- cat)" = hello ]
	not ls -d /var/lib/tickwheel/failed.*
	rm /run/tickwheel/carried
}

old_module_unloads_at_once() {
	load_old_module_with_jobs
	upgrade_keeps_jobs
}

old_module_has_open_device() {
	load_old_module_with_jobs
	exec 3<>/dev/tickwheel
	old_module_stays
	exec 3>&-
	upgrade_keeps_jobs
}

old_module_has_open_file() {
	load_old_module_with_jobs
	exec 3</run/tickwheel/carried
	old_module_stays
	refused reload tickwheel put carried refused 1d
	old_tickwheel put carried meanwhile 1d
	exec 3<&-
	upgrade_keeps_jobs meanwhile
}

# A boot from a stale initramfs loads the old module, to which no job can be restored.
old_module_is_loaded_at_boot() {
	load_old_module_with_jobs
	activate stop
	insmod /srv/old-files/tickwheel.ko*
	systemctl start tickwheel.service || true
	[ -z "$(ls -A /run/tickwheel)" ]
	old_tickwheel put carried meanwhile 1d
	systemctl start tickwheel-save.service
	grep -w meanwhile /var/lib/tickwheel/failed.*/carried/jobs
	rm -r /run/tickwheel/carried /var/lib/tickwheel/failed.*
	upgrade_keeps_jobs
}
