// SPDX-License-Identifier: GPL-2.0
// runs: served kernels soak
/*
 * Putters and workers are killed at random, while another process renames the wheel and
 * unmounts any mount that it is on. Workers also fail and snooze. All of them write to a ledger.
 *
 * Each name has one putter at a time, whose puts carry rising versions. So a put was run
 * or replaced if a version as high as its own is run to success in the end.
 */
#include <signal.h>
#include <stdatomic.h>

#include "files.h"
#include "jobs.h"

#define PUTTERS		2
#define WORKERS		4
#define NAMES		32
#define KILLS		60
#define UNMOUNT_ROUND	20
#define SOAK_KILLS	1000
#define MOST_WORKERS	(1 << 20)

struct note {
	uint64_t version;
	uint64_t not_before;
};

/* What the next take of a version must show, after a run that its worker has ended. */
union ending {
	struct {
		uint32_t version;
		uint32_t failures;
	};
	uint64_t word;
};

static struct ledger {
	struct page {
		_Atomic uint64_t begun, acknowledged;	/* versions */
		_Atomic uint64_t run;			/* the highest whose work was finished */
		_Atomic uint64_t done;			/* the highest whose done succeeded */
		_Atomic uint64_t holder;		/* the worker of a run that is going on */
		_Atomic uint64_t ended;			/* a union ending, or 0 */
	} page[NAMES];
	_Atomic bool doomed[MOST_WORKERS];
	_Atomic uint64_t rounds, reruns, early, shared, repeated, miscounted, errors;
} *ledger;

static struct tickwheel *tw;
static uint64_t seed;
static char held[32];

/* Half of the workers share the descriptor that they inherit. The path outlives the mount. */
static struct tickwheel *join(uint64_t number, int access)
{
	seed += number;
	return number % 2 ? tw : file_open(held, access, NULL);
}

static void putter(void *number)
{
	struct tickwheel *wheel = join((uintptr_t)number / PUTTERS, O_WRONLY);

	for (;; sleep_ns(random_below(&seed, 2 * MSEC))) {
		uint32_t at = random_below(&seed, NAMES / PUTTERS) * PUTTERS +
			      (uintptr_t)number % PUTTERS;
		struct page *page = &ledger->page[at];
		struct note note = {
			++page->begun, tickwheel_now(wheel) + random_below(&seed, 20 * MSEC)
		};
		char name[8];

		snprintf(name, sizeof(name), "%u", at);
		ledger->errors += put(wheel, name, .data = &note, .data_size = sizeof(note),
				      .when_ns = note.not_before, .flags = TICKWHEEL_ABSOLUTE) < 0;
		page->acknowledged = note.version;
	}
}

static void raise_to(_Atomic uint64_t *word, uint64_t value)
{
	uint64_t old = *word;

	while (old < value && !atomic_compare_exchange_weak(word, &old, value))
		;
}

/*
 * A first attempt has no failure behind it. A later one follows from how the run before it
 * ended, or is one more if that run's worker was killed before it could say so.
 */
static bool attempts_are_right(struct page *page, const struct tickwheel_job *job, uint32_t version)
{
	union ending last = { .word = page->ended };

	if (job->flags & TICKWHEEL_JOB_LOST)
		return job->attempts > 1;
	return job->attempts == (last.version == version ? last.failures : 0) + 1;
}

/* The ledger is written first, since the next run may begin before the call returns. */
static int give_back(struct tickwheel *wheel, const struct tickwheel_job *job, uint32_t version)
{
	bool snooze = random_below(&seed, 2);
	union ending ending = { { version, job->attempts - snooze } };
	uint64_t wait = random_below(&seed, 3 * MSEC);

	ledger->page[atoi(job->name)].ended = ending.word;
	if (snooze)
		return tickwheel_job_snooze(wheel, job, wait, 0);
	return tickwheel_job_retry_for(wheel, job, "it was its turn to fail", wait, 0);
}

/*
 * A run with a lease may rightly be overtaken, so it neither signs the page nor gives its
 * job back.
 */
static void run(struct tickwheel *wheel, const struct tickwheel_job *job, uint64_t me)
{
	struct page *page = &ledger->page[atoi(job->name)];
	bool leased = job->lease_ns != TICKWHEEL_NEVER;
	struct note note;
	int err;

	memcpy(&note, job->data, sizeof(note));
	ledger->reruns += !!(job->flags & TICKWHEEL_JOB_LOST);
	ledger->early += tickwheel_now(wheel) < note.not_before;
	if (!leased) {
		uint64_t other = atomic_exchange(&page->holder, me);

		ledger->shared += other && !ledger->doomed[other];
		ledger->repeated += note.version <= page->done;
		ledger->miscounted += !attempts_are_right(page, job, note.version);
	}
	sleep_ns(random_below(&seed, 2 * MSEC));

	if (!leased)
		page->holder = 0;
	if (!leased && !random_below(&seed, 3)) {
		ledger->errors += give_back(wheel, job, note.version) <= 0;
		return;
	}
	raise_to(&page->run, note.version);
	err = tickwheel_job_done(wheel, job);
	if (!err)
		raise_to(&page->done, note.version);
	else if (err != -ESTALE || tickwheel_now(wheel) < job->lease_ns)
		ledger->errors++;
}

static void worker(void *number)
{
	struct tickwheel *wheel = join((uintptr_t)number, O_RDWR);
	struct tickwheel_job job;

	while (tickwheel_job_take(wheel, &job, random_below(&seed, 4) ? 0 : MSEC, -1) == 1)
		run(wheel, &job, (uintptr_t)number);
	ledger->errors++;
}

static void churn(void *arg UNUSED)
{
	for (;;) {
		uint64_t round = ledger->rounds++;
		struct tickwheel *other;
		struct tickwheel_job job;

		rename(round % 2 ? "b" : "a", round % 2 ? "a" : "b");
		if (backend_is_served()) {
			sleep_ns(random_below(&seed, 3 * MSEC));
			continue;
		}
		if (round == UNMOUNT_ROUND)
			assert_ok(umount2(WHEELS, MNT_DETACH));

		/* A second mount goes away with a run, a lease and a waiting job in it. */
		assert_int_equal(files_try_mount("/tmp/churn", ""), 0);
		other = file_create("/tmp/churn/w", .flags = TICKWHEEL_JOBS);
		put(other, "a", .interval_ns = MSEC);
		assert_int_equal(tickwheel_job_take(other, &job, MSEC, 0), 1);
		if (round % 2)
			assert_ok(unlink("/tmp/churn/w"));
		assert_ok(umount2("/tmp/churn", MNT_DETACH));
		sleep_ns(random_below(&seed, 3 * MSEC));
		tickwheel_close(other);
	}
}

static void drain(void)
{
	struct tickwheel_job job;

	while (handle_info(tw).live) {
		assert_int_equal(tickwheel_job_take(tw, &job, 0, PATIENCE_NS), 1);
		run(tw, &job, MOST_WORKERS - 1);
	}
}

TEST(every_acknowledged_put_is_run_or_replaced_whoever_is_killed)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + soak_ns(0) / 4, kills, next = 2 * PUTTERS;
	uint64_t least = soak_ns(0) ? SOAK_KILLS : KILLS, numbers[PUTTERS + WORKERS];
	struct tickwheel_job_info info;
	pid_t pids[PUTTERS + WORKERS], churner;

	seed = random_seed();
	ledger = guarded_alloc(sizeof(*ledger));
	files_mount("");
	tw = file_create("./a", .flags = TICKWHEEL_JOBS);
	snprintf(held, sizeof(held), "/proc/self/fd/%d", tickwheel_file(tw));
	churner = child_start(churn, NULL);
	for (int i = 0; i < PUTTERS + WORKERS; i++) {
		numbers[i] = i < PUTTERS ? (uint64_t)i : next++;
		pids[i] = child_start(i < PUTTERS ? putter : worker, (void *)(uintptr_t)numbers[i]);
	}

	for (kills = 0; kills < least || clock_ns(CLOCK_MONOTONIC) < end || !ledger->reruns ||
	     ledger->rounds <= UNMOUNT_ROUND + 1 || !job_info(tw).superseded; kills++) {
		int i = random_below(&seed, PUTTERS + WORKERS);

		sleep_ns(random_below(&seed, 20 * MSEC));
		if (i >= PUTTERS)
			ledger->doomed[numbers[i]] = true;
		child_kill(pids[i]);
		numbers[i] = i < PUTTERS ? numbers[i] + PUTTERS : next++;
		assert_at_most(next, MOST_WORKERS - 2);
		pids[i] = child_start(i < PUTTERS ? putter : worker, (void *)(uintptr_t)numbers[i]);
	}
	for (int i = 0; i < PUTTERS + WORKERS; i++) {
		if (i >= PUTTERS)
			ledger->doomed[numbers[i]] = true;
		child_kill(pids[i]);
	}
	child_kill(churner);
	drain();

	info = job_info(tw);
	note("%llu kills, %llu runs; %llu retried after a death and %llu after a lease",
	     (unsigned long long)kills, info.takes, info.retries_death, info.retries_lease);
	for (int i = 0; i < NAMES; i++)
		assert_at_least(ledger->page[i].run, ledger->page[i].acknowledged);
	assert_int_equal(ledger->errors, 0);
	assert_int_equal(ledger->early, 0);
	assert_int_equal(ledger->shared, 0);
	assert_int_equal(ledger->repeated, 0);
	assert_int_equal(ledger->miscounted, 0);
	assert_at_most(info.retries_death + info.retries_close, kills + WORKERS);
	assert_int_equal(info.takes, info.done + info.snoozes + info.retries_asked +
			 info.retries_death + info.retries_close + info.retries_lease);
}

TEST_MAIN()
