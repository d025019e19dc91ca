# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cases for workers that start on demand, which run in a booted guest.

# This name cannot be part of a user's.
ODD=a.wheel:with-a-rather-long-name

# has_run NAME DATA: the worker of the wheel send-mail has had that job, and not as root.
has_run() {
	grep -sx "$1 $2 [1-9][0-9]*" /var/lib/send-mail/log
}

worker_is() {
	[ "$(systemctl is-active tickwheel@send-mail.service)" = "$1" ]
}

# This follows docs/install.md. It also starts a worker that fails, for worker_fails to look at.
activation() {
	install -D /dev/stdin /etc/tickwheel/send-mail <<-'END'
		#!/bin/sh
		[ "$TICKWHEEL_NAME" != hog ] || exec tail /dev/zero
		echo "$TICKWHEEL_NAME $(cat) $(id -u)" >>"$STATE_DIRECTORY/log"
	END
	install -m 644 /etc/tickwheel/send-mail /etc/tickwheel/$ODD
	install -Dm644 /dev/stdin /etc/systemd/system/tickwheel@.service.d/test.conf <<-END
		[Service]
		Environment="TICKWHEEL_RUN_OPTIONS=--idle=1s --max-attempts=1"
		StateDirectory=send-mail
		MemoryMax=32M
	END
	# A slow guest would not reach the usual limit of five starts.
	install -Dm644 /dev/stdin /etc/systemd/system/tickwheel@$ODD.service.d/test.conf <<-END
		[Unit]
		StartLimitBurst=1
		[Service]
		StateDirectory=
		StateDirectory=odd
	END
	as member tickwheel put $ODD patient now hello
	as member tickwheel put send-mail later 1d
	systemctl enable --now tickwheel@send-mail.socket
	systemctl start tickwheel@$ODD.socket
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

hog_was_killed() {
	tickwheel list send-mail | grep 'killed by signal 9'
}

command_is_oom_killed() {
	tickwheel put send-mail hog now
	eventually hog_was_killed
	eventually worker_is inactive
	not journalctl --quiet --unit tickwheel@send-mail.service --grep "result 'oom-kill'"
	tickwheel cancel send-mail hog
	# Nor does a stop kill a command that takes long.
	[ "$(systemctl show -P TimeoutStopUSec tickwheel@send-mail.service)" = infinity ]
}

failures() {
	journalctl --quiet --unit tickwheel@$ODD.service --grep 'Failed with result' \
		--output short-monotonic | tr -d '[' | cut -d . -f 1
}

has_failed_twice() {
	(($(failures | wc -l) >= 2))
}

worker_fails() {
	eventually has_failed_twice
	failures | sort -n | awk 'NR > 1 && $1 - last < 5 { exit 1 } { last = $1 }'
	chmod +x /etc/tickwheel/$ODD
	eventually grep -s '^patient hello' /var/lib/odd/log
	[ "$(cut -d ' ' -f 3 /var/lib/{odd,send-mail}/log | sort -u | wc -l)" = 2 ]
	systemctl stop tickwheel@$ODD.{socket,service}
}
