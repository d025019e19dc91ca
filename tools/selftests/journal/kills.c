// SPDX-License-Identifier: GPL-2.0
// runs: stock soak
/*
 * Kills the writer at random moments under load. After each kill the store must agree with a
 * ledger of the calls that have returned, and now and then so must a mount that replays it.
 *
 * Putters put and cancel names of their own. A relay hands batons to and fro between two wheels,
 * without waiting for the disk, so each baton must always be on at least one side. Ballast makes a
 * compaction last for several commits.
 */
#include "files.h"
#include "mounted.h"
#include "stored.h"

#define PUTTERS		3
#define NAMES		(PUTTERS * 16)
#define BATONS		8
#define BALLAST		200
#define KILLS_A_MOUNT	20

/* A name's version is in its data, and is 0 if it has no job. */
struct versions {
	uint32_t returned, begun;
};

static _Atomic struct versions *ledger;
static _Atomic uint64_t *calls;
static uint64_t seed, startup_ns;

/* A job's name is its kind's letter and its number. */
enum { PUT, LEFT, RIGHT, HEAVY, KINDS };
static uint32_t found[KINDS][BALLAST];

static const char *name_of(int kind, uint64_t number)
{
	static char name[16];

	snprintf(name, sizeof(name), "%c%u", 'a' + kind, (unsigned int)number);
	return name;
}

static void note_found(const char *name, const void *data, size_t size)
{
	uint32_t *version = &found[name[0] - 'a'][atoi(name + 1)];

	*version = 0;
	if (size)
		memcpy(version, data, sizeof(*version));
}

/* A slow machine can be without a writer for 10 s. */
static bool must_repeat(int result)
{
	bool timed_out = result == -ENOTCONN || result == -EREMOTEIO;

	assert_true(result >= 0 || result == -ENOENT || timed_out);
	return timed_out;
}

static void set_version(struct tickwheel *tw, const char *name, uint32_t version, size_t size)
{
	uint32_t data[TICKWHEEL_JOB_DATA_MAX / sizeof(uint32_t)] = { version };

	while (must_repeat(version ? put(tw, name, .data = data, .data_size = size) :
				     tickwheel_job_cancel(tw, name)))
		sleep_ns(MSEC);
}

static void run_putter(void *putter)
{
	struct tickwheel *tw = jobs_open(AT("puts"), 0);
	uintptr_t first = (uintptr_t)putter;

	for (seed += first;; ++*calls) {
		uint64_t number = first + random_below(&seed, NAMES / PUTTERS) * PUTTERS;
		uint32_t version = random_below(&seed, 3) ? random_next(&seed) | 1 : 0;
		struct versions versions = ledger[number];

		ledger[number] = (struct versions) { versions.returned, version };
		set_version(tw, name_of(PUT, number), version, sizeof(version));
		ledger[number] = (struct versions) { version, version };
	}
}

static void run_relay(void *arg UNUSED)
{
	struct tickwheel *sides[] = {
		jobs_open(AT("left"), TICKWHEEL_NO_SYNC), jobs_open(AT("right"), TICKWHEEL_NO_SYNC),
	};
	struct tickwheel_job job;

	for (;; sleep_ns(100 * USEC)) {
		int from = random_below(&seed, 2);

		if (tickwheel_job_take(sides[from], &job, 0, 0) != 1)
			continue;
		set_version(sides[!from], name_of(LEFT + !from, atoi(job.name + 1)), 1, 4);
		assert_int_equal(tickwheel_job_done(sides[from], &job), 0);
	}
}

/* With no writer no further call can return, so the ledger may be read after the store. */
static void check_found(void)
{
	for (int i = 0; i < NAMES; i++) {
		struct versions versions = ledger[i];

		if (found[PUT][i] != versions.returned && found[PUT][i] != versions.begun)
			fail_msg("name %d has version %u, and not %u or %u", i, found[PUT][i],
				 versions.returned, versions.begun);
	}
	for (int i = 0; i < BATONS; i++)
		assert_true(found[LEFT][i] || found[RIGHT][i]);
	for (int i = 0; i < BALLAST; i++)
		assert_int_equal(found[HEAVY][i], 1);
}

static bool apply(struct scan *scan UNUSED, const union change *change)
{
	const struct tickwheel_name_change *name = &change->name;
	char text[16] = "";

	if (change->head.type >= TICKWHEEL_CHANGE_NAME)
		note_found(memcpy(text, name->bytes, name->name_size),
			   name->bytes + name->name_size, name->data_size);
	return true;
}

static void check_store(void)
{
	memset(found, 0, sizeof(found));
	if (stored_scan(STORE, apply))
		fail_msg("%s", complaint);
	check_found();
}

static void find_in_wheel(const char *path)
{
	struct tickwheel *tw = file_open(path, O_RDWR, NULL);
	struct tickwheel_job job;
	uint64_t cursor = 0;

	while (tickwheel_job_list(tw, &cursor, &job, 1) == 1)
		note_found(job.name, job.data, job.data_size);
	tickwheel_close(tw);
}

static void check_mount(void)
{
	memset(found, 0, sizeof(found));
	find_in_wheel(AT("puts"));
	find_in_wheel(AT("left"));
	find_in_wheel(AT("right"));
	check_found();
	for (int i = 0; i < NAMES; i++)
		ledger[i] = (struct versions) { found[PUT][i], found[PUT][i] };
}

static void start_and_time_writer(void)
{
	uint64_t began = clock_ns(CLOCK_MONOTONIC);

	writer_start();
	startup_ns = clock_ns(CLOCK_MONOTONIC) - began;
}

static void kill_writer(bool while_it_starts)
{
	if (!writer && while_it_starts)
		writer_spawn();
	else if (!writer)
		start_and_time_writer();
	sleep_ns(random_below(&seed, while_it_starts ? startup_ns : 40 * MSEC));
	assert_int_equal(writer_end(SIGKILL), 128 + SIGKILL);
	check_store();
}

/* The last kill is during the replay of the next mount. */
static void wear_out_mount(void)
{
	pid_t load[PUTTERS + 1];

	for (uintptr_t i = 0; i < ARRAY_SIZE(load); i++)
		load[i] = child_start(i < PUTTERS ? run_putter : run_relay, (void *)i);
	for (int i = 1; i < KILLS_A_MOUNT; i++)
		kill_writer(!random_below(&seed, 4));
	for (size_t i = 0; i < ARRAY_SIZE(load); i++)
		child_kill(load[i]);
	journal_remount("journal");
	kill_writer(true);
	start_and_time_writer();
	check_mount();
}

static void fill(const char *path, int kind, int count, size_t size)
{
	struct tickwheel *tw = jobs_open(path, TICKWHEEL_NO_SYNC);

	for (int i = 0; i < count; i++)
		set_version(tw, name_of(kind, i), 1, size);
	tickwheel_close(tw);
}

TEST(no_kill_of_the_writer_undoes_a_call_or_loses_work_that_was_handed_on)
{
	/* A soak of the usual length has 500 kills on each of its two kernels. */
	uint64_t mounts = soak_ns(24 * SEC) / (12 * SEC) ?: 1;

	seed = random_seed();
	ledger = guarded_alloc(NAMES * sizeof(*ledger));
	calls = guarded_alloc(sizeof(*calls));
	journal_mount("journal");
	start_and_time_writer();
	fill(AT("puts"), HEAVY, BALLAST, TICKWHEEL_JOB_DATA_MAX);
	fill(AT("left"), LEFT, BATONS, sizeof(uint32_t));
	fill(AT("right"), RIGHT, 0, 0);
	assert_int_equal(journal_sync(), 0);
	for (uint64_t i = 0; i < mounts; i++)
		wear_out_mount();
	note("%ju kills, %ju calls", (uintmax_t)mounts * KILLS_A_MOUNT, (uintmax_t)*calls);
	assert_at_least(*calls, mounts);
	assert_string_equal(writer_log(), "");
}

TEST_MAIN()
