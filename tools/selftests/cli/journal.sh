#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# runs: stock
# The verbs on a mount with a journal: what waits for the disk, and what each says about trouble.

# shellcheck source=tools/selftests/cli/common.sh
. "$(dirname "$0")/common.sh"

clean_up() {
	local pid

	for pid in $(jobs -p); do
		kill -KILL "$pid"
	done 2>/dev/null
	wait 2>/dev/null
	umount -l m fresh twin disk 2>/dev/null || true
}

# mount_fresh DIR mounts a file system that has a journal, but no writer yet.
mount_fresh() {
	trap clean_up EXIT
	mkdir "$1" && mount -t tickwheel -o journal none "$1" || exit
}

# start_writer DIR sets $writer to its process.
start_writer() {
	mkdir -p "disk/$1"
	tickwheel journal "$1" "disk/$1" &
	writer=$!
}

# Makes the journalled wheel m/w.
set_up() {
	mount_fresh m
	start_writer m
	tickwheel create m/w || exit
}

# metric NAME [LABELS] prints the value that a metric of the journal has for the mount m.
metric() {
	tickwheel metrics m/w | sed -n "s|^tickwheel_journal_$1{mount=\"$PWD/m\"$2} ||p"
}

in_state() {
	[ "$(metric state ",state=\"$1\"")" = 1 ]
}

# listed PATTERN succeeds if a line that lists the jobs of m/w matches.
listed() {
	tickwheel list m/w 2>/dev/null | grep -q "$1"
}

unlisted() {
	! listed "$1"
}

is_stopped() {
	[[ $(<"/proc/$1/stat") = *') T '* ]]
}

stall_the_disk() {
	kill -STOP "$writer"
	await is_stopped "$writer"
}

# Starts a pipe on m/w as $pipe. Its input is descriptor 5, and its events go to the file "events".
start_pipe() {
	mkfifo input
	# With the FIFO itself as its input, the pipe would wait for another writer.
	# shellcheck disable=SC2002
	cat input | tickwheel pipe --wheel m/w >events 2>errors &
	pipe=$!
	exec 5>input
}

send() {
	printf '%s\n' "$@" >&5
}

# exits PID STATUS fails the case unless that process exits with STATUS.
exits() {
	wait "$1"
	is $? "$2"
}

ten_thousand_piped_changes_share_a_few_commits() {
	local before commits

	set_up
	before=$(metric commits_total)
	{
		printf 'put %s 1h\n' {1..6000}
		printf 'add 1h data %s\n' {1..2000}
		printf 'move %s 2h\n' {1..1000}
		printf 'cancel %s\n' {1001..2000}
	} | tickwheel pipe --wheel m/w >events || exit
	commits=$(($(metric commits_total) - before))
	((commits >= 1 && commits <= 200)) || fail "it took $commits commits"
	is "$(grep -c ^added events)" 2000

	kill -KILL "$writer"
	wait
	umount m && mount -t tickwheel -o journal none m || exit
	start_writer m
	tickwheel create m/w
	has "$(tickwheel show m/w)" 'names 7000 '
}

# Each line's reply is the first one after a change, so none hides behind another that is held.
no_reply_comes_before_the_sync_of_an_earlier_change() {
	local pair

	set_up
	for pair in 'sync t,sync t' 'add 1h,added ' 'take,job due ' 'nonsense,error '; do
		tickwheel put m/w due now
		stall_the_disk
		start_pipe
		send 'put first 1h' "${pair%,*}" 'put last 1h'
		await listed ' last$'
		is "$(<events)" ''
		kill -CONT "$writer"
		await grep -q "^${pair#*,}" events
		send 'cancel first' 'cancel last' quit
		exec 5>&-
		wait "$pipe"
		rm input
	done
}

takes_and_ends_go_on_while_a_sync_waits() {
	set_up
	tickwheel put m/w a now && tickwheel put m/w b 1h || exit
	stall_the_disk
	start_pipe
	send take 'done a' 'sync ended' take 'put next 1h'
	await listed ' next$'
	has "$(<events)" $'job a *\nsync ended'

	# The second take came before the put, so its answer says nothing about that.
	tickwheel move m/w b now --no-sync || exit
	await grep -q '^job b ' events
	send 'sync put'
	await has_second_thread "$pipe"
	send 'done b'
	await unlisted ' b$'
	is "$(grep -c ^sync events)" 1
	kill -CONT "$writer"
	exec 5>&-
	exits "$pipe" 0
	has "$(<events)" 'sync put'
}

has_second_thread() {
	grep -q '^Threads:.2' "/proc/$1/status"
}

save_makes_the_ends_of_runs_wait_for_the_disk_too() {
	set_up
	tickwheel put m/w a now
	stall_the_disk
	start_pipe
	send take 'done a' save 'sync t' 'put last 1h'
	await listed ' last$'
	is "$(grep -c ^sync events)" 0
	kill -CONT "$writer"
	await grep -q '^sync t' events
	has "$(echo save | tickwheel pipe --wheel w)" 'error - EOPNOTSUPP *only in memory'
}

a_pipe_that_is_stopped_during_a_sync_says_so() {
	set_up
	stall_the_disk
	start_pipe
	send 'put a 1h' 'sync t'
	await listed ' a$'
	kill "$pipe"
	exec 5>&-
	exits "$pipe" 143
	has "$(<events)" $'error - EREMOTEIO line 1: *pipe was stopped*\nsync t'
}

the_verbs_wait_for_the_disk_unless_told_not_to() {
	local pids=() pid

	set_up
	printf 'put %s never\n' b c d f g h | tickwheel pipe --wheel m/w
	stall_the_disk
	tickwheel put m/w a 1h & pids+=($!)
	tickwheel add m/w 1h >name & pids+=($!)
	tickwheel cancel m/w b & pids+=($!)
	tickwheel move m/w c 1h & pids+=($!)
	tickwheel retry m/w d & pids+=($!)
	tickwheel create m/v --group 321 & pids+=($!)
	echo 'put piped 1h' | tickwheel pipe --wheel m/w & pids+=($!)

	tickwheel put m/w e 1h --no-sync && tickwheel add m/w 1h --no-sync &&
		tickwheel cancel m/w f --no-sync && tickwheel move m/w g 1h --no-sync &&
		tickwheel retry m/w h --no-sync || exit
	await is_behind
	has "$(tickwheel list 2>&1)" 'journalled, but the journal is *s behind*writer is stopped'
	for pid in "${pids[@]}"; do
		kill -0 "$pid" || fail "process $pid of ${pids[*]} did not wait"
	done
	is "$(stat -c %a,%g m/v),$(<name)" 660,321,
	kill -CONT "$writer"
	for pid in "${pids[@]}"; do
		exits "$pid" 0
	done
}

is_behind() {
	[[ $(metric lag_seconds) = [1-9]* ]]
}

list_show_and_metrics_tell_a_journal_from_memory() {
	local out

	set_up
	mkdir twin && mount --bind m twin && tickwheel put w a 1h || exit
	out=$(tickwheel list 2>errors)
	has "$out" $'/m/w\n            journalled\n'
	has "$out" $'/run/tickwheel/w\n            only in memory'
	is "$(<errors)" ''
	has "$(tickwheel list --json | grep /m/w)" '"journal_commits":[1-9]*"journal":"ok"'
	has "$(tickwheel show w --json)" '"jobs_paused":0,"journal":"none"'
	has "$(tickwheel show m/w)" $'storage  journalled\njournal  commits [1-9]*, store [1-9]'
	has "$(tickwheel show w)" 'storage  only in memory'

	rm m/w
	out=$(tickwheel metrics | grep ^tickwheel_journal)
	has "$out" 'state{mount="/run/tickwheel",state="none"} 1'
	has "$out" "state{mount=\"$PWD/m\",state=\"ok\"} 1"
	has "$out" "store_bytes{mount=\"$PWD/m\"} [1-9]"
	is "$(grep -c _commits_total <<<"$out"),$(grep -c '_state{.* 1$' <<<"$out")" 1,2
}

looking_never_waits_for_a_replay() {
	mount_fresh m
	fails 0 "$PWD/m: its jobs cannot be seen yet*no writer*tickwheel journal MOUNT STORE" list
	fails 0 'cannot be seen yet' list --json
	fails 1 'cannot be seen yet' list m/w
	fails 1 'cannot be seen yet' show m/w
	fails 1 'the journal has no writer' take m/w --timeout 0
	has "$(tickwheel metrics)" "tickwheel_journal_replayed{mount=\"$PWD/m\"} 0"
	in_state no-writer || fail 'it has a writer'

	# The replay cannot end while the writer waits to read this FIFO, so nor could a lookup.
	mkdir -p disk/m/saved/w && mkfifo disk/m/saved/w/jobs || exit
	start_writer m
	await in_state ok
	has "$(timeout 60 tickwheel list 2>&1)" 'cannot be seen yet*is being replayed'
	has "$(timeout 60 tickwheel metrics)" "tickwheel_journal_replayed{mount=\"$PWD/m\"} 0"
	: >disk/m/saved/w/jobs
	tickwheel put m/w a 1h
	is "$(metric replayed)" 1
}

# The writer sees that its disk is full only when it has used the room that it had set aside.
is_refused() {
	! printf 'put filler%s 1h data %04000d\n' {1..200} | tickwheel pipe --wheel m/w >/dev/null
}

a_full_disk_refuses_puts_and_loses_no_work_that_was_handed_on() {
	mkdir disk && mount -t tmpfs -o size=8m tmpfs disk || exit
	set_up
	tickwheel put m/w a now && tickwheel put m/w b now || exit
	dd if=/dev/zero of=disk/filler bs=1M 2>/dev/null
	await is_refused
	await in_state failing

	fails 1 "cannot put 'c': nothing was changed*disk is full; free some space" put m/w c 1h
	fails 1 'nothing was changed' add m/w 1h
	fails 0 "$PWD/m: the journal's disk is full" list
	fails 0 "m/w: the journal's disk is full" list m/w
	has "$(tickwheel show m/w)" "journalled, but the journal's disk is full"
	has "$(tickwheel show m/w --json)" '"journal_error":28,*"journal":"failing"'
	is "$(metric errno)" 28

	printf '%s\n' take 'put next 1h' 'done a' take 'done b' >lines
	tickwheel pipe --wheel m/w lines >events 2>/dev/null
	is $? 1
	has "$(<events)" $'error next EIO *disk is full*\nerror a ECANCELED *will run again\njob b '
	listed '^[a-z]* *[^ ]* *0 .* a$' || fail 'a is gone, or has used an attempt'
	unlisted ' b$' || fail 'b was not finished'

	rm disk/filler
	await tickwheel put m/w c 1h
}

# later NAME ARGUMENT... runs tickwheel in the background, and keeps all that it gives in NAME.*.
later() {
	{
		tickwheel "${@:2}" >"$1.out" 2>"$1.err"
		echo $? >"$1.status"
	} &
}

# gave NAME STATUS PATTERN waits for that command, and checks its status and its message.
gave() {
	await test -s "$1.status"
	has "$(<"$1.status") $(<"$1.err")" "$2 tickwheel: *$3"
}

# The module waits 10 s for a writer, so everything that needs that is done side by side here.
with_no_writer_each_verb_says_what_became_of_its_change() {
	local unsafe='but that may not survive a power cut: the journal has no writer; start one'
	local refused='nothing was changed, because the journal has no writer; start one'

	set_up
	mount_fresh fresh
	later runner run fresh/w --count 1 -- true
	later taker take fresh/v
	later open put fresh/w a 1h
	printf 'put %s never\n' b c d | tickwheel pipe --wheel m/w
	stall_the_disk
	later put put m/w a 1h
	later add add m/w 1h
	later move move m/w c 1h
	later retry retry m/w d
	start_pipe
	send 'put idle 1h'
	await listed '^due .* d$'
	await listed '^waiting .* c$'
	await listed ' a$'
	await listed ' [0-9a-f]\{32\}$'
	kill -KILL "$writer"
	await in_state no-writer

	printf '%s\n' 'put e 1h' 'add 1h' 'sync t' >lines
	later pipe pipe --wheel m/w lines
	later refused put m/w f 1h
	later cancel cancel m/w b
	later create create m/v
	tickwheel run m/w --count 1 -- true 2>log || exit
	is "$(cut -d ' ' -f 1,2 log)" 'done d'
	has "$(tickwheel list 2>&1)" 'journalled, but the journal has no writer'

	gave open 1 "cannot open fresh/w: $refused"
	gave refused 1 "cannot put 'f': $refused"
	gave put 3 "'a' was put, $unsafe"
	gave add 3 "was added, $unsafe"
	listed " $(<add.out)$" || fail 'add printed no name'
	gave move 3 "'c' was moved, $unsafe"
	gave retry 3 "'d' was made due, $unsafe"
	gave cancel 3 "'b' was cancelled, $unsafe"
	gave create 3 "'m/v' was made, $unsafe"
	gave pipe 3 'line 1: the changes of lines 1 to 2 took effect, but may not survive*no writer'
	is "$(cut -d ' ' -f 1 pipe.out | xargs)" 'error added sync'
	await grep -q '^error - EREMOTEIO line 1: this line took effect' events
	send 'put g 1h'
	exec 5>&-
	exits "$pipe" 1
	has "$(<events)" "error g ENOTCONN line 2: $refused"

	start_writer fresh
	tickwheel put fresh/w a now && tickwheel put fresh/v b now || exit
	gave runner 0 'waiting for the journal*done a'
	gave taker 0 'waiting for the journal'
}

wheel_cases ten_thousand_piped_changes_share_a_few_commits \
	no_reply_comes_before_the_sync_of_an_earlier_change \
	takes_and_ends_go_on_while_a_sync_waits \
	save_makes_the_ends_of_runs_wait_for_the_disk_too \
	a_pipe_that_is_stopped_during_a_sync_says_so \
	the_verbs_wait_for_the_disk_unless_told_not_to \
	list_show_and_metrics_tell_a_journal_from_memory \
	looking_never_waits_for_a_replay \
	a_full_disk_refuses_puts_and_loses_no_work_that_was_handed_on \
	with_no_writer_each_verb_says_what_became_of_its_change
finish
