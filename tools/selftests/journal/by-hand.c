// SPDX-License-Identifier: GPL-2.0
/* Drives a mount's change feed from a test. See by-hand.h. */
#include <sys/prctl.h>

#include "by-hand.h"

/* A call counts as waiting once it has been seen asleep this many times in a row. */
#define SIGHTINGS	4

int feed = -1;
struct tickwheel_feed_read last_read;
struct tickwheel_wheel_change last_wheel;

static char summary[64 * 1024];

void feed_detach(void)
{
	close(feed);
	feed = -1;
}

static void detach_at_end(void *object UNUSED, size_t size UNUSED)
{
	feed_detach();
}

struct tickwheel_feed_attach feed_attach(void)
{
	struct tickwheel_feed_attach attached;

	feed = open(WHEELS, O_RDONLY | O_CLOEXEC);
	assert_ok(ioctl(feed, TICKWHEEL_IOC_FEED_ATTACH, &attached));
	release_at_end(detach_at_end, &feed, 0);
	return attached;
}

struct tickwheel *feed_begin(void)
{
	struct tickwheel *tw;

	journal_mount("journal");
	feed_attach();
	feed_ack(.flags = TICKWHEEL_FEED_READY);
	tw = jobs_open(AT("tea"), 0);
	assert_commits("[tea]");
	return tw;
}

static void describe(const struct tickwheel_change *change)
{
	const struct tickwheel_name_change *name = (const void *)change;
	size_t length = strlen(summary), room = sizeof(summary) - length;

	if (change->type == TICKWHEEL_CHANGE_WHEEL) {
		memcpy(&last_wheel, change, sizeof(last_wheel));
		snprintf(summary + length, room, "[%s]", last_wheel.name);
	} else if (change->type == TICKWHEEL_CHANGE_WHEEL_GONE) {
		snprintf(summary + length, room, "[]");
	} else {
		snprintf(summary + length, room, "%c%.*s",
			 change->type == TICKWHEEL_CHANGE_NAME ? '+' : '-', name->name_size,
			 name->bytes);
	}
}

/* The least room that a read may give takes one change at a time. */
static void read_change(uint32_t flags, uint64_t copy_bytes)
{
	static uint64_t buffer[TICKWHEEL_CHANGE_MAX / sizeof(uint64_t)];
	const struct tickwheel_change *change = (void *)buffer;
	int size;

	last_read = (struct tickwheel_feed_read) {
		.buffer = (uintptr_t)buffer,
		.size = sizeof(buffer),
		.flags = flags,
		.copy_bytes = copy_bytes,
	};
	size = ioctl(feed, TICKWHEEL_IOC_FEED_READ, &last_read);
	assert_ok(size);
	if (!size)
		return;
	assert_int_equal(change->size, size);
	describe(change);
}

const char *feed_read_one(void)
{
	summary[0] = '\0';
	read_change(0, 0);
	return summary;
}

const char *feed_read_copy(uint32_t flags, uint64_t copy_bytes)
{
	summary[0] = '\0';
	do
		read_change(flags, copy_bytes);
	while (!(last_read.result & TICKWHEEL_FEED_END));
	return summary;
}

const char *feed_read_round(void)
{
	return feed_read_copy(0, 0);
}

bool call_fork(struct call **call)
{
	pid_t pid;

	*call = guarded_alloc(sizeof(**call));
	pid = fork();
	assert_ok(pid);
	if (pid) {
		(*call)->pid = pid;
		assert_eventually((*call)->has_begun);
		return false;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* The mount has a writer for as long as any copy of this is open. */
	feed_detach();
	(*call)->has_begun = true;
	return true;
}

void call_exit(struct call *call, int result)
{
	call->result = result;
	call->has_returned = true;
	_exit(EXIT_SUCCESS);
}

static bool is_in_deep_sleep(pid_t pid)
{
	char path[32], *stat, state;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	stat = file_read(path);
	state = strrchr(stat, ')')[2];
	free(stat);
	return state == 'D';
}

struct call *still_waits(struct call *call)
{
	int seen = 0;

	assert_eventually(call->has_returned ||
			  (seen = is_in_deep_sleep(call->pid) ? seen + 1 : 0) == SIGHTINGS);
	if (call->has_returned)
		fail_msg("the call did not wait, and gave %d", call->result);
	return call;
}

int result_of(struct call *call)
{
	assert_eventually(call->has_returned);
	child_join(call->pid);
	return call->result;
}
