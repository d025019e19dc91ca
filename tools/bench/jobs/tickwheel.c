// SPDX-License-Identifier: GPL-2.0
/* This file drives a job wheel in a file, through the library. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickwheel.h>
#include <unistd.h>

#include "queue.h"

static struct tickwheel *wheel;
static struct tickwheel_job run;
static char path[64];
static pid_t creator;

static void remove_wheel(void)
{
	if (getpid() == creator)
		unlink(path);
}

/* The first call creates the wheel as the command would. Each child then opens it for itself. */
static void wheel_connect(void)
{
	struct tickwheel_config config = { .size = sizeof(config), .flags = TICKWHEEL_JOB_FILE };
	int oflag = O_RDWR;

	if (!creator) {
		creator = getpid();
		snprintf(path, sizeof(path), TICKWHEEL_DIRECTORY "/bench-%d", creator);
		oflag |= O_CREAT | O_EXCL;
		atexit(remove_wheel);
	}
	must_succeed(tickwheel_open_path(path, oflag, 0600, &config, &wheel), path);
}

static void wheel_put(const struct job *job, const u32 *delay_s, u32 count)
{
	char name[sizeof(job->name) + 1] = "";
	const struct tickwheel_put put = {
		.name = memcpy(name, job->name, sizeof(job->name)),
		.data = job->data,
		.data_size = sizeof(job->data),
		.when_ns = *delay_s * SEC,
	};

	must_succeed(tickwheel_job_put(wheel, &put), "put");
}

static void wheel_take(struct job *job, u32 count)
{
	must_succeed(tickwheel_job_take(wheel, &run, LEASE_S * SEC, -1), "take");
	memcpy(job->name, run.name, sizeof(job->name));
	memcpy(job->data, run.data, sizeof(job->data));
}

static void wheel_done(const struct job *job, u32 count)
{
	must_succeed(tickwheel_job_done(wheel, &run), "done");
}

static u64 wheel_size(void)
{
	struct tickwheel_job_info info;

	must_succeed(tickwheel_job_get_info(wheel, &info), "info");
	return info.waiting + info.due + info.running + info.parked;
}

const struct queue queue_tickwheel = {
	.name = "tickwheel",
	.connect = wheel_connect,
	.put = wheel_put,
	.take = wheel_take,
	.done = wheel_done,
	.size = wheel_size,
	.blocks = true,
};
