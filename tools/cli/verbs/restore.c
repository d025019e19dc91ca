// SPDX-License-Identifier: GPL-2.0
/* tickwheel restore: puts the jobs of a saved file in a wheel. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "command.h"
#include "saved/saved.h"
#include "time/clock.h"
#include "wheel/file.h"
#include "wheel/module.h"

static void check_clock(const struct saved *saved, unsigned int clock)
{
	if (!saved_suits_clock(saved, clock))
		die(EXIT_FAILURE, "these jobs need a wheel on %s clock",
		    saved->config.flags == TICKWHEEL_CLOCK_MANUAL ? "the manual" :
		    saved->has_schedules ? "the real-time" : "a real");
}

/* The jobs must come back even if the module's limits are stricter than they were. */
static struct tickwheel_config fit_to_module(struct tickwheel_config config)
{
	uint64_t most = module_parameter("max_timers");

	if (most)
		config.max_timers = MIN(config.max_timers, most);
	if (config.tick_ns)
		config.tick_ns = MAX(config.tick_ns, module_parameter("min_tick_ns"));
	return config;
}

static void check_owner(const char *name, int fd, const struct saved *saved)
{
	struct stat st;

	if (saved_is_strangers(saved, fd) && !fstat(fd, &st))
		die(EXIT_FAILURE, "%s belongs to user %u, and these jobs to user %u; remove it, or "
		    "use chown", name, st.st_uid, saved->uid);
}

static struct tickwheel *open_wheel(const struct options *options, const struct saved *saved)
{
	struct tickwheel_config config = fit_to_module(saved->config);
	const char *name = options->operands[0];
	struct tickwheel *wheel;

	if (GIVEN(options, CLOCK))
		config.flags = options->config.flags;
	check_clock(saved, config.flags);
	wheel = file_open_as(name, O_RDWR | O_CREAT | O_EXCL,
			     saved->has_owner ? 0600 : tickwheel_default_mode(), config);
	if (!wheel) {
		wheel = file_open_wheel(options, name, O_RDWR | O_CREAT);
		check_owner(name, tickwheel_file(wheel), saved);
		check_clock(saved, file_clock(wheel));
	} else if (saved->has_owner) {
		saved_give_away(name, tickwheel_file(wheel), saved->uid, saved->gid, saved->mode);
	}
	return wheel;
}

static void run_restore(const struct options *options)
{
	const char *path = options->operands[1];
	struct tickwheel_job_info counts;
	struct saved_progress progress;
	struct tickwheel *wheel;
	static struct saved saved;
	int err, sync_err;

	saved_read(&saved, strcmp(path, "-") ? path : NULL);
	wheel = open_wheel(options, &saved);
	err = saved_restore(&saved, wheel, &progress);
	sync_err = tickwheel_job_sync(wheel);
	if (err) {
		complain("%s", file_strerror(wheel, -err));
		die(EXIT_FAILURE, "%zu of %zu jobs are restored; restoring again adds the rest",
		    progress.done, saved.count);
	}
	if (progress.kept)
		complain("%s already had %zu of the %zu names, and keeps its own jobs for those",
			 options->operands[0], progress.kept, saved.count);
	if (saved.paused && !tickwheel_job_get_info(wheel, &counts))
		complain(counts.paused ? "%s is paused, as it was when it was saved" :
					 "%s was saved paused, but is in use and goes on running",
			 options->operands[0]);
	if (sync_err)
		die(EXIT_UNSYNCED, "%s", file_strerror(wheel, -sync_err));
}

const struct command restore_command = {
	.name = "restore",
	.operands = " WHEEL FILE",
	.summary = "Put the jobs of a saved file in a wheel",
	.details = "FILE is from save, or a dump of pipe; - is standard input. A torn one is\n"
		   "refused. A missing wheel is made as it was. One that exists keeps its options,\n"
		   "its owner and every job that it has. --clock makes it on another clock.\n"
		   WHEEL_HELP,
	.example = "tickwheel restore mail backup.jobs",
	.takes = TAKES(CLOCK),
	.min_operands = 2,
	.max_operands = 2,
	.run = run_restore,
};
