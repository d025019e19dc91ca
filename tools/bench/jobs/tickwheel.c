// SPDX-License-Identifier: GPL-2.0
/*
 * This file drives a job wheel in a file, through the library. With a store, the wheel is on a
 * mount of its own, which has a journal and a writer. A served wheel is in a directory of
 * "tickwheel serve", which is its own writer.
 */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <tickwheel.h>
#include <unistd.h>

#include "queue.h"

static struct tickwheel *wheel;
static struct tickwheel_job run;
static char wheels[PATH_MAX / 2], path[PATH_MAX];
static pid_t creator, writer;
static unsigned int put_flags;

/* A run that fails leaves no wheel or mount behind. */
static void clean_up(void)
{
	if (getpid() != creator)
		return;
	if (store)
		umount2(wheels, MNT_DETACH);
	else
		unlink(path);
}

static void start_writer(const char *verb, const char *last_argument)
{
	writer = spawn();
	if (writer)
		return;
	must(dup2(STDERR_FILENO, STDOUT_FILENO), "dup2");
	execlp("tickwheel", "tickwheel", verb, wheels, last_argument, NULL);
	err(1, "cannot run tickwheel");
}

static void start_journal(void)
{
	if (access("/sys/module/tickwheel", F_OK))
		errx(1, "a journal needs the module, which is not loaded");
	if (mkdir(wheels, 0700) && errno != EEXIST)
		err(1, "%s", wheels);
	/* The default size is a share of the memory, and ten million jobs need more. */
	if (mount("none", wheels, "tickwheel", 0, "journal,size=8g"))
		err(1, "cannot mount %s", wheels);
	start_writer("journal", store);
}

static void wheel_start(void)
{
	if (!creator) {
		creator = getpid();
		atexit(clean_up);
	}
	if (store) {
		snprintf(wheels, sizeof(wheels), "%s/wheels", store);
		start_journal();
	} else {
		strcpy(wheels, TICKWHEEL_DIRECTORY);
	}
	snprintf(path, sizeof(path), "%s/bench-%d", wheels, creator);
}

static void wheel_stop(void)
{
	tickwheel_close(wheel);
	if (!store)
		return;
	must(kill(writer, SIGTERM), "kill");
	join(writer, "the journal's writer");
	must(umount(wheels), wheels);
}

static void served_start(void)
{
	char option[PATH_MAX];

	snprintf(option, sizeof(option), "--store=%s", store);
	creator = getpid();
	snprintf(wheels, sizeof(wheels), "%s/wheels", store);
	/* An open waits for a server that is starting only in the directory that this names. */
	must(setenv("TICKWHEEL_DIR", wheels, true), "setenv");
	strcpy(path, "bench");
	start_writer("serve", option);
}

static void served_stop(void)
{
	tickwheel_close(wheel);
	must(kill(writer, SIGTERM), "kill");
	join(writer, "the server");
}

/* The first process makes the wheel as the command would. This waits for a journal's replay. */
static void wheel_connect(void)
{
	struct tickwheel_config config = { .size = sizeof(config), .flags = TICKWHEEL_JOB_FILE };
	int oflag = O_RDWR | (getpid() == creator ? O_CREAT : 0);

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
		.flags = put_flags,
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

static void wheel_wait_for_disk(bool wait)
{
	put_flags = wait ? 0 : TICKWHEEL_NO_SYNC;
}

static void wheel_flush(void)
{
	must_succeed(tickwheel_job_sync(wheel), "sync");
}

pid_t journal_writer(void)
{
	return writer;
}

u64 journal_bytes(void)
{
	struct tickwheel_journal_info info;

	must_succeed(tickwheel_job_get_journal(wheel, &info), "journal");
	return info.store_bytes;
}

const struct queue queue_tickwheel = {
	.name = "tickwheel",
	.start = wheel_start,
	.stop = wheel_stop,
	.connect = wheel_connect,
	.put = wheel_put,
	.take = wheel_take,
	.done = wheel_done,
	.size = wheel_size,
	.wait_for_disk = wheel_wait_for_disk,
	.flush = wheel_flush,
	.blocks = true,
};

const struct queue queue_served = {
	.name = "served",
	.start = served_start,
	.stop = served_stop,
	.connect = wheel_connect,
	.put = wheel_put,
	.take = wheel_take,
	.done = wheel_done,
	.size = wheel_size,
	.wait_for_disk = wheel_wait_for_disk,
	.flush = wheel_flush,
	.blocks = true,
	.needs_store = true,
};
