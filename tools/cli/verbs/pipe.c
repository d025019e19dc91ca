// SPDX-License-Identifier: GPL-2.0
/* tickwheel pipe: its help and its options. The work is done in pipe/. */
#include "pipe/loop.h"

const struct command pipe_command = {
	.name = "pipe",
	.operands = " [FILE]",
	.summary = "Read commands for timers or jobs, and print events, one a line",
	.details =
		"  add NAME WHEN [every DURATION]    an existing NAME is an error\n"
		"  reset NAME WHEN [every DURATION]  a missing NAME is an error\n"
		"  set NAME WHEN [every DURATION]    add or reset\n"
		"  cancel NAME\n"
		"  query NAME                        print its deadline, place and time left\n"
		"  list                              print every timer's deadline and place\n"
		"  dump [quit]                       print lines that make the timers again\n"
		"  save                              write those to the file of --state\n"
		"  advance DURATION                  move the manual clock; print all that is due\n"
		"  sync TOKEN                        echo TOKEN once earlier lines took effect\n"
		"  quit\n\n"
		"With --wheel, the last four and these; \\xNN is a byte of a NAME or TEXT:\n"
		"  put NAME WHEN [every DURATION] [max-delay DURATION] [if-new] [reply]\n"
		"      [data TEXT]\n"
		"  schedule NAME RULE [zone ZONE] [reply] [data TEXT]  safe to repeat\n"
		"  add WHEN [every DURATION] [data TEXT]  put under a new name, and print that\n"
		"  cancel NAME\n"
		"  move NAME WHEN                    change only its next time\n"
		"  retry NAME                        run a parked or backing-off job now\n"
		"  get NAME                          print the job\n"
		"  list [state STATE] [match GLOB]   print each job, and then an end\n"
		"  status                            print how many jobs are in each state\n"
		"  pause, resume                     stop and start all takes from the wheel\n"
		"  take [lease DURATION] [details]   print one job, as soon as one is due\n"
		"  done NAME\n"
		"  fail NAME [reason TEXT]           back off, or park it after --max-attempts\n"
		"  retry NAME WHEN [reason TEXT]     fail it, and choose the wait; never parks it\n"
		"  snooze NAME WHEN                  run it again then, and use no attempt\n"
		"  renew NAME DURATION               make its lease end that long from now\n"
		"A RULE is crontab's five fields. With reply, a put prints what it did.\n"
		"With a journal, many lines share a sync, and a reply comes once the puts,\n"
		"cancels and moves before its line are on the disk. After save, so are the ends\n"
		"of runs. If a sync fails, there is an error event, and the exit status is 3.\n\n"
		WHEN_HELP
		"NAME is a word of up to 255 bytes. Blank lines and # comments are skipped. A bad\n"
		"line is reported, the rest goes on, and the exit status is then 1.\n",
	.example = "printf 'add tea 3m\\nadvance 5m\\n' | tickwheel pipe --clock manual",
	.takes = TAKES_CONFIG | TAKES(WHEEL) | TAKES(STATE) | TAKES(FOLLOW) |
		 TAKES(BACKOFF) | TAKES(MAX_ATTEMPTS) | TAKES(BACKLOG) | TAKES(JSON),
	.max_operands = 1,
	.run = loop_run,
};
