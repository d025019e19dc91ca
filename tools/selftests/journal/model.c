// SPDX-License-Identifier: GPL-2.0
// runs: stock
/*
 * Makes random calls of every kind on a wheel of each clock, and on their files. The mount is its
 * own model: what it shows must be the same after its writer is killed, and after a replay.
 *
 * Only the manual clock moves far, since jobs on the others are due at once or in hours.
 */
#include <sys/stat.h>

#include "files.h"
#include "mounted.h"

#define SLOTS	5
#define NAMES	10
#define LIVES	12
#define STEPS	300

/* The boot-time clock's lead on the others can only be estimated. */
#define BOOTTIME_ERROR	MSEC

struct name_state {
	struct tickwheel_job jobs[2];	/* The older job comes second. */
	struct tickwheel_job_failure failure;
};

struct wheel_state {
	struct stat file;
	struct tickwheel_info info;
	bool paused;
	struct name_state names[NAMES];
};

/* Slot N is the file "N". Its handle is NULL if there is no such file. */
static struct slot {
	struct tickwheel *tw;
	struct tickwheel_job runs[NAMES];
	bool was_running[NAMES];
} slots[SLOTS];

static struct wheel_state before[SLOTS], after[SLOTS];
static struct {
	unsigned int pairs, periodic, reasons, losses, parked;
} seen;
static uint64_t seed;

static uint64_t draw(uint64_t bound)
{
	return random_below(&seed, bound);
}

static const char *path_of(const struct slot *slot)
{
	static char paths[SLOTS][32];

	snprintf(paths[slot - slots], sizeof(paths[0]), WHEELS "/%td", slot - slots);
	return paths[slot - slots];
}

static void reopen(struct slot *slot)
{
	slot->tw = file_open(path_of(slot), O_RDWR, &CONFIG(.flags = TICKWHEEL_JOBS |
							      TICKWHEEL_NO_SYNC));
}

static void create(struct slot *slot)
{
	static const unsigned int clocks[] = {
		0, TICKWHEEL_CLOCK_BOOTTIME, TICKWHEEL_CLOCK_REALTIME, TICKWHEEL_CLOCK_MANUAL,
		TICKWHEEL_CLOCK_MANUAL,
	};
	unsigned int clock = clocks[draw(ARRAY_SIZE(clocks))];

	slot->tw = file_create(path_of(slot), .flags = TICKWHEEL_JOBS | TICKWHEEL_NO_SYNC | clock,
			       .tick_ns = MSEC << draw(3), .slots = 16 << draw(3),
			       .levels = 1 + draw(4), .max_timers = NAMES - draw(4));
	if (clock == TICKWHEEL_CLOCK_MANUAL)
		handle_advance(slot->tw, HOUR);
}

static void forget(struct slot *slot)
{
	tickwheel_close(slot->tw);
	memset(slot, 0, sizeof(*slot));
}

static void change_file(struct slot *slot)
{
	struct slot *other = &slots[draw(SLOTS)];
	static struct slot spare;
	uint64_t choice = draw(8);

	if (choice == 0) {
		assert_ok(unlink(path_of(slot)));
		forget(slot);
	} else if (choice < 3) {
		assert_ok(chmod(path_of(slot), draw(01000)));
		assert_ok(chown(path_of(slot), draw(3) * 70000, draw(3)));
	} else if (other != slot) {
		bool exchange = other->tw && choice > 3;

		assert_ok(renameat2(AT_FDCWD, path_of(slot), AT_FDCWD, path_of(other),
				    exchange ? RENAME_EXCHANGE : 0));
		if (!exchange)
			forget(other);
		spare = *other;
		*other = *slot;
		*slot = spare;
	}
}

static uint64_t draw_when(void)
{
	return draw(2) ? 0 : draw(6) ? (1 + draw(4)) * HOUR : TICKWHEEL_NEVER;
}

static void put_random(struct slot *slot, const char *name)
{
	static uint64_t data[TICKWHEEL_JOB_DATA_MAX / sizeof(uint64_t)];
	size_t size = draw(8) ? draw(40) : sizeof(data) - draw(2);
	int result;

	for (size_t i = 0; i * sizeof(*data) < size; i++)
		data[i] = random_next(&seed);
	result = put(slot->tw, name, .data = data, .data_size = size, .when_ns = draw_when(),
		     .interval_ns = draw(4) ? 0 : 2 * HOUR, .max_delay_ns = draw(4) ? 0 : HOUR,
		     .flags = draw(4) ? 0 : TICKWHEEL_IF_NEW);
	assert_true(result >= 0 || result == -ENOSPC);
}

static void take(struct slot *slot)
{
	struct tickwheel_job job;

	if (tickwheel_job_take(slot->tw, &job, draw(2) * HOUR, 0) != 1)
		return;
	slot->runs[job.name[0] - 'a'] = job;
}

/* Most of these calls may be refused, as when the name has no run. */
static void step(struct slot *slot)
{
	uint64_t number = draw(NAMES);
	char name[] = { 'a' + number, '\0' }, reason[TICKWHEEL_JOB_REASON_MAX + 1] = "";
	struct tickwheel_job *run = &slot->runs[number];

	switch (draw(40)) {
	case 0 ... 11:
		put_random(slot, name);
		break;
	case 12 ... 19:
		take(slot);
		break;
	case 20 ... 22:
		tickwheel_job_done(slot->tw, run);
		break;
	case 23 ... 27:
		memset(reason, 'a' + draw(26), draw(sizeof(reason)));
		tickwheel_job_retry_for(slot->tw, run, reason, draw_when(), 0);
		break;
	case 28:
		tickwheel_job_snooze(slot->tw, run, draw(2) * HOUR, 0);
		break;
	case 29 ... 30:
		tickwheel_job_cancel(slot->tw, name);
		break;
	case 31:
		tickwheel_job_move(slot->tw, name, draw_when(), 0);
		break;
	case 32:
		tickwheel_job_rerun(slot->tw, name, 0, 0);
		break;
	case 33:
		tickwheel_job_restore(slot->tw, run, 1, NULL, TICKWHEEL_REPLACE);
		break;
	case 34:
		tickwheel_advance(slot->tw, HOUR, 0);
		break;
	case 35:
		/* With no worker waiting, it takes a call for the wheel to notice the lost runs. */
		tickwheel_close(slot->tw);
		reopen(slot);
		job_info(slot->tw);
		break;
	case 36:
		change_file(slot);
		break;
	case 37:
		assert_ok(tickwheel_job_pause(slot->tw, !draw(3), 0));
		break;
	default:
		assert_int_equal(tickwheel_job_sync(slot->tw), 0);
	}
}

static void work(void)
{
	for (int i = 0; i < STEPS; i++) {
		struct slot *slot = &slots[draw(SLOTS)];

		if (slot->tw)
			step(slot);
		else
			create(slot);
	}
}

static void look_at(const struct slot *slot, struct wheel_state *state)
{
	static struct tickwheel_job jobs[2 * NAMES];
	uint64_t cursor = 0;
	int count;

	memset(state, 0, sizeof(*state));
	assert_int_equal(sys_result(stat(path_of(slot), &state->file)), slot->tw ? 0 : -ENOENT);
	if (!slot->tw)
		return;
	state->info = handle_info(slot->tw);
	state->paused = job_info(slot->tw).paused;
	memset(jobs, 0, sizeof(jobs));
	count = tickwheel_job_list(slot->tw, &cursor, jobs, ARRAY_SIZE(jobs));
	for (int i = 0; i < count; i++) {
		struct name_state *name = &state->names[jobs[i].name[0] - 'a'];

		name->jobs[!!name->jobs[0].state] = jobs[i];
		assert_ok(tickwheel_job_get_failure(slot->tw, jobs[i].name, &name->failure));
	}
}

static void look(struct wheel_state *states)
{
	for (int i = 0; i < SLOTS; i++)
		look_at(&slots[i], &states[i]);
}

/* This says which wheel and name are being compared. */
static char place[64];

static void assert_near(const char *field, uint64_t a, uint64_t b, uint64_t error)
{
	if ((a > b ? a - b : b - a) > error)
		fail_msg("%s: %s was %ju, and is %ju", place, field, (uintmax_t)a, (uintmax_t)b);
}

#define assert_same(...)	assert_near(#__VA_ARGS__, a->__VA_ARGS__, b->__VA_ARGS__, 0)
#define assert_same_time(...)	assert_near(#__VA_ARGS__, a->__VA_ARGS__, b->__VA_ARGS__, error)

/* A take is not written, and it restarts a job's wait and counts a periodic job's periods. */
static void compare_jobs(const struct tickwheel_job *a, const struct tickwheel_job *b,
			 uint64_t error, bool was_running)
{
	assert_same(name_size);
	assert_same(attempts);
	assert_same(flags);
	assert_same(interval_ns);
	assert_same(data_size);
	assert_memory_equal(a->data, b->data, a->data_size);
	assert_same_time(deadline_ns);
	assert_same_time(next_ns);
	if (was_running)
		return;
	assert_same(count);
	if (a->state != TICKWHEEL_JOB_PARKED)
		assert_same_time(since_ns);
}

static void compare_names(const struct name_state *a, const struct name_state *b, uint64_t error,
			  bool was_running)
{
	compare_jobs(&a->jobs[0], &b->jobs[0], error, was_running);
	compare_jobs(&a->jobs[1], &b->jobs[1], error, was_running);
	assert_same(failure.cause);
	assert_same(failure.flags);
	assert_same_time(failure.time_ns);
	assert_string_equal(a->failure.reason, b->failure.reason);

	seen.pairs += !!a->jobs[1].state;
	seen.periodic += !!a->jobs[0].interval_ns;
	seen.parked += a->jobs[0].state == TICKWHEEL_JOB_PARKED;
	seen.reasons += a->failure.cause == TICKWHEEL_CAUSE_ASKED;
	seen.losses += a->failure.cause == TICKWHEEL_CAUSE_CLOSE;
}

static void assert_unchanged(void)
{
	look(after);
	for (int i = 0; i < SLOTS; i++) {
		const struct wheel_state *a = &before[i], *b = &after[i];
		uint64_t error = a->info.flags & TICKWHEEL_CLOCK_BOOTTIME ? BOOTTIME_ERROR : 0;

		snprintf(place, sizeof(place), "wheel %d", i);
		assert_same(file.st_mode);
		assert_same(file.st_uid);
		assert_same(file.st_gid);
		assert_same(paused);
		assert_same(info.flags);
		assert_same(info.tick_ns);
		assert_same(info.slots);
		assert_same(info.levels);
		assert_same(info.max_timers);
		if (a->info.flags & TICKWHEEL_CLOCK_MANUAL)
			assert_same(info.now_ns);
		for (int k = 0; k < NAMES; k++) {
			snprintf(place, sizeof(place), "wheel %d with flags %#x, name %c", i,
				 a->info.flags, 'a' + k);
			compare_names(&a->names[k], &b->names[k], error, slots[i].was_running[k]);
		}
	}
}

/* The writer may die with changes unwritten, and others come while there is none. */
static void kill_and_resume(void)
{
	writer_end(SIGKILL);
	for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
		if (slot->tw)
			put_random(slot, "a");
	look(before);
	writer_start();
	assert_unchanged();
}

/* A run comes back as if it had been snoozed. We do that once no writer can hear of it. */
static void snooze_runs(struct slot *slot)
{
	for (int i = 0; i < NAMES; i++)
		slot->was_running[i] = tickwheel_job_snooze(slot->tw, &slot->runs[i],
							    slot->runs[i].deadline_ns,
							    TICKWHEEL_ABSOLUTE) > 0;
}

static void cut_and_replay(void)
{
	struct slot *slot;

	assert_int_equal(journal_sync(), 0);
	writer_end(SIGKILL);
	for (slot = slots; slot < slots + SLOTS; slot++)
		if (slot->tw)
			snooze_runs(slot);
	look(before);
	for (slot = slots; slot < slots + SLOTS; slot++)
		tickwheel_close(slot->tw);
	journal_remount("journal");
	writer_start();
	for (slot = slots; slot < slots + SLOTS; slot++)
		if (slot->tw)
			reopen(slot);
	assert_unchanged();
}

TEST(a_mount_is_the_same_after_its_writers_death_and_after_a_replay)
{
	seed = random_seed();
	journal_mount("journal");
	writer_start();
	for (int life = 0; life < LIVES; life++) {
		work();
		kill_and_resume();
		work();
		cut_and_replay();
	}
	assert_string_equal(writer_log(), "");
	note("compared %u pairs, %u periodic and %u parked jobs, %u reasons and %u losses",
	     seen.pairs, seen.periodic, seen.parked, seen.reasons, seen.losses);
	assert_true(seen.pairs && seen.periodic && seen.parked && seen.reasons && seen.losses);
}

TEST_MAIN()
