// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/*
 * Tests of keys as leases. Each key stands for a job, and its workers are killed or stopped at
 * random points.
 */
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "fixture.h"
#include "rival.h"

#define WORKERS	2
#define JOBS	256
#define STRIDE	7
#define BATCH	16
#define LEASE	(2 * MSEC)
#define KILLS	200
#define SOAK_KILLS 1000

static struct tickwheel *tw;
static uint64_t *runs;

/* A timer sends the signal, so that it can land on any instruction even with one CPU. */
static void signal_self_after(int number, uint64_t ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number };
	struct itimerspec when = { .it_value.tv_nsec = 1 + ns };
	timer_t timer;

	assert_ok(timer_create(CLOCK_MONOTONIC, &event, &timer));
	assert_ok(timer_settime(timer, 0, &when, NULL));
}

/* Soon after its first job a worker gets the signal, if there is one. */
struct fate {
	int signal;
	uint64_t delay_ns;
};

/* A finished job is due again at once, so its key always has a deadline. */
static void work(void *arg)
{
	struct fate *fate = arg;
	struct tickwheel_ticket tickets[BATCH];

	for (;;) {
		int count = tickwheel_key_wait(tw, tickets, BATCH, -1);

		for (int i = 0; i < count; i++) {
			struct tickwheel_ticket lease = {
				.key = tickets[i].key,
				.deadline_ns = tickwheel_now(tw) + LEASE,
			};

			if (tickwheel_key_claim(tw, &tickets[i], lease.deadline_ns) != 1)
				continue;
			bump(*runs, 1);
			tickwheel_key_claim(tw, &lease, tickwheel_now(tw));
			if (fate->signal)
				signal_self_after(fate->signal, fate->delay_ns);
			fate->signal = 0;
		}
	}
}

static void post_jobs(void)
{
	runs = guarded_alloc(sizeof(*runs));
	tw = handle_open(.flags = TICKWHEEL_KEYED, .tick_ns = 100 * USEC,
			 .max_timers = JOBS * STRIDE);
	for (uint32_t job = 0; job < JOBS; job++)
		assert_int_equal(tickwheel_key_set(tw, job * STRIDE, tickwheel_now(tw)), 0);
}

static pid_t hire(int number, uint64_t *rng)
{
	return child_start(work, &(struct fate) { number, random_below(rng, 500 * USEC) });
}

/* Ends jobs until @wanted have ended or none comes for @patience_ns. Returns how many did. */
static uint32_t end_jobs(uint32_t wanted, uint64_t patience_ns)
{
	struct tickwheel_ticket ticket;
	uint32_t ended = 0;

	while (ended < wanted && tickwheel_key_wait(tw, &ticket, 1, patience_ns) == 1)
		ended += tickwheel_key_claim(tw, &ticket, TICKWHEEL_NEVER);
	return ended;
}

static void reap_and_rescan(void)
{
	int status;

	assert_ok(wait(&status));
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	assert_int_equal(tickwheel_key_rescan(tw), 0);
}

TEST(no_job_is_lost_when_workers_are_killed)
{
	uint64_t rng = random_seed(), kills = 0;

	post_jobs();
	for (int i = 1; i < WORKERS; i++)
		hire(SIGKILL, &rng);
	for_rounds(round, soak_ns(0) ? SOAK_KILLS : KILLS, 0) {
		hire(SIGKILL, &rng);
		reap_and_rescan();
		kills++;
	}
	for (int i = 1; i < WORKERS; i++)
		reap_and_rescan();
	assert_int_equal(end_jobs(JOBS, PATIENCE_NS), JOBS);
	note("%" PRIu64 " kills in %" PRIu64 " runs of a job", kills, *runs);
}

TEST(a_stopped_worker_holds_up_only_its_tickets_and_adopting_frees_those)
{
	uint64_t rng = random_seed(), held = 0;

	for_rounds(round, 10, 500 * MSEC) {
		struct tickwheel *heir;
		uint32_t ended;
		pid_t worker;

		post_jobs();
		worker = hire(SIGSTOP, &rng);
		child_await_stop(worker);

		assert_int_equal(end_jobs(JOBS - BATCH, PATIENCE_NS), JOBS - BATCH);
		ended = end_jobs(BATCH, 2 * LEASE);
		held += BATCH - ended;
		assert_int_equal(tickwheel_adopt(dup(tickwheel_fd(tw)), 0, &heir), 0);
		assert_int_equal(ended + end_jobs(BATCH - ended, PATIENCE_NS), BATCH);
		child_kill(worker);
		tickwheel_close(heir);
		tickwheel_close(tw);
	}
	note("%" PRIu64 " jobs came only after the adoption", held);
}

TEST_MAIN()
