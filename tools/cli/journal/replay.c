// SPDX-License-Identifier: GPL-2.0
/* Applies a store's changes to wheels. The wheels are the index, so we keep no table of jobs. */
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "journal/replay.h"
#include "journal/scan.h"
#include "saved/saved.h"
#include "time/clock.h"
#include "util/fail.h"
#include "util/memory.h"

/* Deadlines before this time on a clock that counts from boot are packed into it. */
#define EARLIEST_NS	(INT64_C(1) << 27)

struct wheel {
	struct tickwheel_wheel_change file;	/* It has no name if damage has taken its record. */
	struct tickwheel *handle;
	unsigned int clock;
	int64_t epoch;		/* This is the date at which its clock showed zero. */
	uint64_t named;		/* This orders the wheels by their last record. */
	size_t place;
};

struct replay {
	struct scan scan;
	const struct store *store;
	const struct replay_target *target;
	void *by_serial;	/* This is a tree of tsearch(). */
	struct wheel **wheels;
	size_t count;
	uint64_t namings;
};

static int compare_serials(const void *first, const void *second)
{
	const struct tickwheel_change *a = first, *b = second;

	return a->wheel < b->wheel ? -1 : a->wheel > b->wheel;
}

/* A wheel starts with a change too, so any change can serve as the key. */
static struct wheel *find_wheel(const struct replay *replay, const struct tickwheel_change *change)
{
	struct wheel **found = tfind(change, &replay->by_serial, compare_serials);

	return found ? *found : NULL;
}

/* Returns NULL if there can be no such wheel. */
static struct wheel *add_wheel(struct replay *replay, const struct tickwheel_wheel_change *file)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = TICKWHEEL_JOBS | TICKWHEEL_NO_SYNC | (file->setup.flags & CLOCK_FLAGS),
		.tick_ns = file->setup.tick_ns,
		.max_timers = file->setup.max_timers,
		.slots = file->setup.slots,
		.levels = file->setup.levels,
	};
	struct tickwheel *handle;
	struct wheel *wheel;
	int err = replay->target->create(replay->target->context, file->head.wheel, &config,
					 &handle);

	if (err == -EINVAL)
		return NULL;
	if (err)
		die(EXIT_FAILURE, "cannot make a wheel of %s, which is unchanged: %s",
		    replay->store->path, strerror(-err));
	wheel = must_have(malloc(sizeof(*wheel)));
	*wheel = (struct wheel){ *file, handle, config.flags & CLOCK_FLAGS, 0, 0, replay->count };
	if (wheel->clock != TICKWHEEL_CLOCK_MANUAL)
		wheel->epoch = clock_epoch(wheel->clock);
	must_have(tsearch(wheel, &replay->by_serial, compare_serials));
	replay->wheels = must_extend(replay->wheels, replay->count, sizeof(wheel));
	replay->wheels[replay->count++] = wheel;
	return wheel;
}

/* Jobs whose wheel's record is lost still come back, in a wheel that only we can open. */
static struct wheel *add_unknown_wheel(struct replay *replay, uint64_t serial)
{
	struct tickwheel_wheel_change file = {
		.head.wheel = serial,
		.setup.flags = TICKWHEEL_CLOCK_REALTIME,
		.uid = geteuid(),
		.gid = getegid(),
		.mode = 0600,
	};

	return add_wheel(replay, &file);
}

static void remove_wheel(struct replay *replay, struct wheel *wheel)
{
	tdelete(wheel, &replay->by_serial, compare_serials);
	replay->wheels[wheel->place] = replay->wheels[--replay->count];
	replay->wheels[wheel->place]->place = wheel->place;
	replay->target->remove(replay->target->context, wheel->file.head.wheel, wheel->handle);
	free(wheel);
}

static bool describe_wheel(struct replay *replay, struct wheel *wheel,
			   const struct tickwheel_wheel_change *file)
{
	wheel = wheel ?: add_wheel(replay, file);
	if (!wheel)
		return false;
	wheel->file = *file;
	wheel->named = ++replay->namings;
	tickwheel_job_pause(wheel->handle, file->paused, 0);
	return wheel->clock != TICKWHEEL_CLOCK_MANUAL ||
	       !tickwheel_advance(wheel->handle, file->now_ns, TICKWHEEL_ABSOLUTE);
}

/* Converts a stored time to the wheel's clock. The result is negative if that had not begun. */
static int64_t on_clock(const struct wheel *wheel, uint64_t ns)
{
	if (ns == TICKWHEEL_NEVER)
		return ns;
	if (wheel->epoch < 0 && ns >= TICKWHEEL_NEVER + wheel->epoch)
		return TICKWHEEL_NEVER - 1;
	return ns - wheel->epoch;
}

/*
 * Jobs that came due before this boot would all get the time 0, and lose their order. So each
 * millisecond before EARLIEST_NS becomes a nanosecond, which keeps the order of the last day.
 */
static uint64_t past_on_clock(const struct wheel *wheel, uint64_t ns)
{
	int64_t time = on_clock(wheel, ns);

	if (!wheel->epoch || time >= EARLIEST_NS)
		return time;
	time = EARLIEST_NS + time / 1000000 - EARLIEST_NS / 1000000;
	return time > 0 ? time : 1;
}

/* Returns the end of the job's data in the change. */
static const char *fill_job(struct tickwheel_job *job, const struct tickwheel_name_change *name,
			    const char *data, size_t size)
{
	memset(job, 0, offsetof(struct tickwheel_job, name));
	*(char *)mempcpy(job->name, name->bytes, name->name_size) = '\0';
	memcpy(job->data, data, size);
	job->data_size = size;
	return data + size;
}

static int apply_name(const struct wheel *wheel, const struct tickwheel_name_change *name)
{
	static struct tickwheel_job jobs[2];
	bool has_older = name->flags & TICKWHEEL_CHANGE_HAS_OLDER;
	const char *text = fill_job(&jobs[0], name, name->bytes + name->name_size,
				    name->data_size + name->rule_size);
	struct tickwheel_job_failure failure;

	if (name->head.type == TICKWHEEL_CHANGE_NAME_GONE)
		return tickwheel_job_cancel(wheel->handle, jobs[0].name);
	jobs[0].deadline_ns = past_on_clock(wheel, name->deadline_ns);
	jobs[0].since_ns = name->since_ns ? past_on_clock(wheel, name->since_ns) : 0;
	jobs[0].attempts = name->attempts;
	jobs[0].data_size = name->data_size;
	jobs[0].rule_size = name->rule_size;
	if (name->interval_ns || name->rule_size)
		saved_set_period(&jobs[0], name->interval_ns, name->count,
				 on_clock(wheel, name->next_ns));
	if (has_older) {
		text = fill_job(&jobs[1], name, text, name->older_data_size);
		jobs[1].deadline_ns = past_on_clock(wheel, name->older_deadline_ns);
		jobs[1].attempts = name->older_attempts;
	}
	if (name->cause) {
		failure = (struct tickwheel_job_failure){
			.time_ns = past_on_clock(wheel, name->failed_ns),
			.cause = name->cause,
			.flags = name->flags & TICKWHEEL_JOB_LOST_TOGETHER,
		};
		memcpy(failure.reason, text, name->reason_size);
	}
	return tickwheel_job_restore(wheel->handle, jobs, 1 + has_older,
				     name->cause ? &failure : NULL, TICKWHEEL_REPLACE);
}

static bool apply(struct scan *scan, const union change *change)
{
	struct replay *replay = (struct replay *)scan;
	struct wheel *wheel = find_wheel(replay, &change->head);
	struct tickwheel_info info;
	int err;

	if (change->head.type == TICKWHEEL_CHANGE_WHEEL)
		return describe_wheel(replay, wheel, &change->wheel);
	if (!wheel && change->head.type != TICKWHEEL_CHANGE_NAME)
		return true;
	if (change->head.type == TICKWHEEL_CHANGE_WHEEL_GONE) {
		remove_wheel(replay, wheel);
		return true;
	}
	wheel = wheel ?: add_unknown_wheel(replay, change->head.wheel);
	err = apply_name(wheel, &change->name);
	if (err >= 0 || err == -ENOENT)
		return true;
	if (err == -EINVAL || err == -EDOM)
		return false;
	/* Only damage can make a wheel exceed its own cap. */
	if (err == -ENOSPC && !tickwheel_get_info(wheel->handle, &info) &&
	    info.live >= info.max_timers)
		return false;
	die(EXIT_FAILURE, "cannot bring back the jobs of %s, which is unchanged: %s",
	    replay->store->path, err == -ENOSPC ? "they need a larger size=" : strerror(-err));
}

static int compare_names(const void *first, const void *second)
{
	const struct wheel *a = *(struct wheel *const *)first, *b = *(struct wheel *const *)second;

	return strcmp(a->file.name, b->file.name) ?: a->named < b->named ? -1 : 1;
}

/* After damage, a wheel may have no name, or one that another wheel has taken since. */
static void finish_wheels(struct replay *replay)
{
	if (replay->count)
		qsort(replay->wheels, replay->count, sizeof(*replay->wheels), compare_names);
	for (size_t i = 0; i < replay->count; i++) {
		struct wheel *wheel = replay->wheels[i];
		char *name = wheel->file.name;
		uint64_t random = wheel->file.head.wheel;

		if (!name[0] ||
		    (i + 1 < replay->count && !strcmp(name, replay->wheels[i + 1]->file.name))) {
			getentropy(&random, sizeof(random));
			sprintf(name, "recovered-%016" PRIx64, random);
			complain("a wheel has lost its name, and is now %s", name);
			replay->scan.damage++;
		}
		replay->target->finish(replay->target->context, &wheel->file, wheel->handle);
	}
	tdestroy(replay->by_serial, free);
	free(replay->wheels);
}

bool replay(const struct store *store, const struct replay_target *target)
{
	struct replay replay = { .scan.apply = apply, .store = store, .target = target };
	struct rlimit files;

	/* Every wheel is open at once. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	scan_store(&replay.scan, store);
	finish_wheels(&replay);
	return !replay.scan.damage;
}
