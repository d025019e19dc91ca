// SPDX-License-Identifier: GPL-2.0
/*
 * This is the 32-bit program that compat.c runs. Its standard input is a directory of wheels. It
 * becomes their journal's writer, sets up a wheel of each kind, makes every call on the job wheel,
 * and leaves one job in it.
 */
#include <assert.h>
#include <fcntl.h>
#include <linux/tickwheel_feed.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "compat.h"

#define NO_SYNC	TICKWHEEL_NO_SYNC

static_assert(sizeof(long) == 4, "this must be a 32-bit program");

static int create(const char *name, uint32_t kind)
{
	struct tickwheel_setup setup = { .flags = kind | TICKWHEEL_CLOCK_MANUAL, .max_timers = 9 };
	int fd = openat(STDIN_FILENO, name, O_RDWR | O_CREAT, 0600);
	struct statfs status;

	assert(fstatfs(fd, &status) == 0 && status.f_type == TICKWHEEL_SUPER_MAGIC);
	assert(ioctl(fd, TICKWHEEL_IOC_SETUP, &setup) == 0);
	return fd;
}

static void use_failures(int fd)
{
	static struct tickwheel_job job;
	struct tickwheel_job_failure failure;
	struct tickwheel_job_put put = { .name = (uintptr_t)"jam", .name_size = 3 };
	struct tickwheel_job_restore restore = { (uintptr_t)&put, .count = 1, .flags = NO_SYNC };
	struct tickwheel_job_move move = { .name = put.name, .name_size = 3, .flags = NO_SYNC };
	struct tickwheel_job_name name = { put.name, (uintptr_t)&failure, .name_size = 3 };
	struct tickwheel_job_take take = { .job = (uintptr_t)&job };
	struct tickwheel_job_end end = { .reason = (uintptr_t)"why", .reason_size = 3 };

	assert(ioctl(fd, TICKWHEEL_IOC_JOB_RESTORE, &restore) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_MOVE, &move) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_TAKE, &take) == 1);
	end.token = job.token;
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_END, &end) == TICKWHEEL_END_WAITS);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_RERUN, &move) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_FAILURE, &name) == 1 && !strcmp(failure.reason, "why"));
	name.job = 0;
	name.flags = NO_SYNC;
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_CANCEL, &name) == 0);
}

static void use_jobs(int fd)
{
	static struct tickwheel_job job;
	uint64_t data = COMPAT_USER_DATA;
	struct tickwheel_job_put put = {
		.name = (uintptr_t)"tea",
		.name_size = 3,
		.data = (uintptr_t)&data,
		.data_size = sizeof(data),
		.flags = NO_SYNC,
	};
	struct tickwheel_job_name name = { .name = put.name, .name_size = 3, .flags = NO_SYNC };
	struct tickwheel_job_take take = { .job = (uintptr_t)&job, .wait.timeout_ns = -1 };
	struct tickwheel_list list = { .timers = take.job, .count = 1 };
	struct tickwheel_job_run run = {};
	struct tickwheel_job_info info;

	assert(ioctl(fd, TICKWHEEL_IOC_JOB_PUT, &put) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_TAKE, &take) == 1 && !memcmp(job.data, &data, 8));
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_CANCEL, &name) == 1);
	run.token = job.token;
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_DONE, &run) == 0);

	assert(ioctl(fd, TICKWHEEL_IOC_JOB_PUT, &put) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_TAKE, &take) == 1);
	run = (struct tickwheel_job_run) { .token = job.token, .ns = COMPAT_DEADLINE };
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_RENEW, &run) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_LIST, &list) == 1 && job.lease_ns == COMPAT_DEADLINE);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_RETRY, &run) == 0);
	name.job = take.job;
	name.flags = 0;
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_GET, &name) == 0 && job.deadline_ns == COMPAT_DEADLINE);
	assert(ioctl(fd, TICKWHEEL_IOC_JOB_INFO, &info) == 0 && info.takes == 2);
	use_failures(fd);
}

static void attach(void)
{
	struct tickwheel_feed_ack ack = { .flags = TICKWHEEL_FEED_READY };
	struct tickwheel_feed_attach attached;

	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_FEED_ATTACH, &attached) == 0);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_FEED_ACK, &ack) == 0);
}

/* The round has the job wheel, and then its one job. */
static void write_round(int fd)
{
	static uint64_t buffer[TICKWHEEL_CHANGE_MAX];
	struct tickwheel_wheel_change *wheel = (void *)buffer;
	struct tickwheel_name_change *name = (void *)(wheel + 1);
	struct tickwheel_feed_read read = { (uintptr_t)buffer, .size = sizeof(buffer) };
	struct tickwheel_feed_ack ack = { .store_bytes = 1ULL << 40, TICKWHEEL_FEED_WRITTEN };
	struct tickwheel_journal_info info;

	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_FEED_READ, &read) > 0 && read.names == 1);
	assert(!strcmp(wheel->name, "jobs") && name->deadline_ns == COMPAT_DEADLINE);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_FEED_ACK, &ack) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_JOURNAL_INFO, &info) == 0 && info.store_bytes == 1ULL << 40);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_JOURNAL_INFO, &info) == 0 && info.commits == 1);
}

int main(void)
{
	struct tickwheel_op add = { .opcode = TICKWHEEL_OP_ADD, .user_data = COMPAT_USER_DATA };
	struct tickwheel_event event;
	struct tickwheel_read take = { .buffer = (uintptr_t)&event, .size = sizeof(event) };
	int fd;

	attach();
	fd = create("ids", 0);
	assert(ioctl(fd, TICKWHEEL_IOC_OP, &add) == 0);
	assert(ioctl(fd, TICKWHEEL_IOC_READ, &take) == sizeof(event));
	assert(event.user_data == COMPAT_USER_DATA);
	assert(ioctl(create("keys", TICKWHEEL_KEYED), TICKWHEEL_IOC_RESCAN, 0) == 0);
	fd = create("jobs", TICKWHEEL_JOBS);
	use_jobs(fd);
	write_round(fd);
	return 0;
}
