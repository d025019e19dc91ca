// SPDX-License-Identifier: GPL-2.0
// runs: host long
/*
 * The server is killed or stopped at random, while clients keep their handles and go on working.
 *
 * Each editor has names of its own, so it knows what every put and cancel must find. A change that
 * was undone, or was carried out twice, gives another result. A producer feeds workers that never
 * fail, so each of its jobs must run, and always as its first attempt.
 */
#include <inttypes.h>
#include <signal.h>

#include "files.h"
#include "instance.h"

#define EDITORS		4
#define NAMES		8
#define MOST_JOBS	(1 << 22)
#define KILLS		30
#define SOAK_KILLS	500
#define STOPS		10

static struct ledger {
	_Atomic bool ending;
	_Atomic uint64_t edits, jobs, runs, opens, lost_replies;
	_Atomic bool acknowledged[MOST_JOBS], run[MOST_JOBS];
} *ledger;

static struct tickwheel *edited, *worked;
static uint64_t seed;

/* Returns the version that the name has, or 0 if it has no job. */
static uint64_t version_of(const char *name)
{
	struct tickwheel_job job;
	int err = tickwheel_job_get(edited, name, &job);
	uint64_t version;

	if (err == -ENOENT)
		return 0;
	assert_int_equal(err, 0);
	memcpy(&version, job.data, sizeof(version));
	return version;
}

/* Gives the name the version @new, and returns the one that it has afterwards. */
static uint64_t edit(const char *name, uint64_t old, uint64_t new)
{
	int ret = new ? put(edited, name, .data = &new, .data_size = sizeof(new), .when_ns = HOUR) :
			tickwheel_job_cancel(edited, name);
	uint64_t found;

	if (ret != -ECONNRESET) {
		assert_int_equal(ret, new ? !!old : old ? 0 : -ENOENT);
		return new;
	}
	ledger->lost_replies++;
	found = version_of(name);
	assert_true(found == old || found == new);
	return found;
}

static void editor(void *number)
{
	uint64_t versions[NAMES] = {}, last = 0;
	char names[NAMES][16];

	seed += (uintptr_t)number;
	for (int i = 0; i < NAMES; i++)
		snprintf(names[i], sizeof(names[i]), "%d.%d", (int)(uintptr_t)number, i);
	for (; !ledger->ending; ledger->edits++) {
		int i = random_below(&seed, NAMES);

		assert_int_equal(version_of(names[i]), versions[i]);
		versions[i] = edit(names[i], versions[i], random_below(&seed, 2) ? ++last : 0);
	}
	for (int i = 0; i < NAMES; i++)
		assert_int_equal(version_of(names[i]), versions[i]);
}

static void producer(void *arg UNUSED)
{
	char name[16];

	for (uint32_t i = 0; i < MOST_JOBS && !ledger->ending; ledger->jobs = ++i) {
		int ret;

		snprintf(name, sizeof(name), "%u", i);
		ret = put(worked, name, .when_ns = random_below(&seed, 5 * MSEC));
		assert_true(!ret || ret == -ECONNRESET);
		ledger->lost_replies += !!ret;
		ledger->acknowledged[i] = !ret;
	}
}

static void work(int64_t timeout_ns)
{
	struct tickwheel_job job;
	int ret = tickwheel_job_take(worked, &job, 0, timeout_ns);

	assert_in_range(ret, 0, 1);
	if (!ret)
		return;
	assert_int_equal(job.attempts, 1);
	assert_int_equal(job.flags, 0);
	ledger->run[atoi(job.name)] = true;
	ledger->runs++;
	sleep_ns(random_below(&seed, MSEC));
	ret = tickwheel_job_done(worked, &job);
	assert_true(!ret || ret == -ESTALE);
}

static void worker(void *polls)
{
	while (!ledger->ending) {
		if (!polls)
			work(100 * MSEC);
		else if (wheel_readable(tickwheel_fd(worked), 100))
			work(0);
	}
}

/* An open gives up after two seconds without a server, which a busy machine may need for one. */
static void opener(void *arg UNUSED)
{
	for (; !ledger->ending; ledger->opens++) {
		uint64_t began = clock_ns(CLOCK_MONOTONIC);
		int err = file_try("./edited", O_RDWR, NULL);

		if (err != -ENODEV || clock_ns(CLOCK_MONOTONIC) - began < 2 * SEC)
			assert_int_equal(err, 0);
		sleep_ns(MSEC);
	}
}

static void upset(int signal)
{
	uint64_t edits = ledger->edits, runs = ledger->runs;

	assert_eventually(ledger->edits > edits + 2 * EDITORS && ledger->runs > runs + 2);
	sleep_ns(random_below(&seed, 20 * MSEC));
	/* Some kills come while the next server replays its store or rewrites it. */
	if (signal == SIGKILL && !random_below(&seed, 3)) {
		server_kill();
		server_spawn();
		sleep_ns(random_below(&seed, 10 * MSEC));
	}
	server_restart(signal);
	assert_false(server_said("tickwheel"));
}

static void run_load(int signal, int times)
{
	pid_t clients[EDITORS + 4];

	seed = random_seed();
	ledger = guarded_alloc(sizeof(*ledger));
	server_begin();
	edited = jobs_open("./edited");
	worked = jobs_open("./worked");
	for (uintptr_t i = 0; i < EDITORS; i++)
		clients[i] = child_start(editor, (void *)i);
	clients[EDITORS] = child_start(producer, NULL);
	clients[EDITORS + 1] = child_start(worker, NULL);
	clients[EDITORS + 2] = child_start(worker, "polls");
	clients[EDITORS + 3] = child_start(opener, NULL);

	for (int i = 0; i < times; i++)
		upset(signal);
	ledger->ending = true;
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++)
		child_join(clients[i]);
	while (handle_info(worked).live)
		work(PATIENCE_NS);
	for (uint64_t i = 0; i < ledger->jobs; i++)
		assert_true(ledger->run[i] || !ledger->acknowledged[i]);
	note("%d restarts: %" PRIu64 " edits, %" PRIu64 " jobs, %" PRIu64 " runs, %" PRIu64
	     " opens, %" PRIu64 " lost replies", times, ledger->edits, ledger->jobs, ledger->runs,
	     ledger->opens, ledger->lost_replies);
}

TEST(no_crash_undoes_a_change_repeats_a_call_or_uses_an_attempt)
{
	run_load(SIGKILL, soak_ns(0) ? SOAK_KILLS : KILLS);
	assert_at_least(ledger->lost_replies, 1);
}

TEST(a_stop_under_load_loses_no_reply)
{
	run_load(SIGTERM, soak_ns(0) ? 10 * STOPS : STOPS);
	assert_int_equal(ledger->lost_replies, 0);
}

TEST_MAIN()
