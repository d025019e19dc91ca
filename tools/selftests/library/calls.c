// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of how many system calls ids, keys and timeouts make, as counted by ptrace. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "fixture.h"

#define KEYS	30000
/* The tick is long, so that a slow machine does not allow many more calls. */
#define TICK	SEC

static struct tickwheel *tw;
static struct tickwheel_timeouts *loop;
static struct tickwheel_timeout timeouts[KEYS];
static uint64_t now;

struct job {
	void (*prepare)(void);
	void (*run)(void);
};

static void run_traced(void *arg)
{
	const struct job *job = arg;
	pid_t self = getpid();

	tw = handle_open(.flags = TICKWHEEL_KEYED, .tick_ns = TICK);
	now = tickwheel_now(tw);
	job->prepare();
	assert_ok(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	kill(self, SIGSTOP);
	job->run();
	kill(self, SIGSTOP);
}

static int await_stop(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSTOPPED(status));
	return WSTOPSIG(status);
}

/* Counts the system calls of @run, in a child that has opened a wheel and called @prepare. */
static unsigned int calls_of(void (*prepare)(void), void (*run)(void))
{
	pid_t child = child_start(run_traced, &(struct job) { prepare, run });
	unsigned int stops = 0;

	assert_int_equal(await_stop(child), SIGSTOP);
	do {
		assert_ok(ptrace(PTRACE_SYSCALL, child, NULL, NULL));
		stops++;
	} while (await_stop(child) == SIGTRAP);
	assert_ok(ptrace(PTRACE_DETACH, child, NULL, NULL));
	child_join(child);
	/* Each call stops twice, and the last is the kill(). */
	return stops / 2 - 1;
}

static void nothing(void)
{
}

static void one_call(void)
{
	getppid();
}

TEST(the_tracer_counts_exactly)
{
	assert_int_equal(calls_of(nothing, nothing), 0);
	assert_int_equal(calls_of(nothing, one_call), 1);
}

static void set_all(void)
{
	for (int key = 0; key < KEYS; key++)
		assert_int_equal(tickwheel_key_set(tw, key, now + HOUR + key * USEC), 0);
}

/* Afterwards the wheel has seen every line. */
static void settle(void)
{
	assert_int_equal(tickwheel_key_rescan(tw), 0);
	assert_int_equal(keys_claim_all(tw), 0);
}

static void set_all_and_settle(void)
{
	set_all();
	settle();
}

static void postpone_get_claim_and_clear(void)
{
	for (uint32_t key = 0; key < KEYS; key++) {
		tickwheel_key_prefetch(tw, &key, 1);
		assert_int_equal(tickwheel_key_set(tw, key, now + 2 * HOUR), 1);
		assert_int_equal(tickwheel_key_claim(tw, TICKET(key, key_deadline(tw, key)),
						     now + 3 * HOUR), 1);
		assert_int_equal(tickwheel_key_clear(tw, key), 1);
		assert_int_equal(tickwheel_key_set(tw, key, now + 4 * HOUR), 0);
	}
}

TEST(postponing_claiming_and_clearing_keys_make_no_system_call)
{
	assert_int_equal(calls_of(set_all_and_settle, postpone_get_claim_and_clear), 0);
}

TEST(a_hundred_fresh_keys_cost_under_one_system_call)
{
	unsigned int calls = calls_of(nothing, set_all);

	note("%u calls for %d keys", calls, KEYS);
	assert_in_range(calls, 1, KEYS / 100);
}

static void set_ever_earlier(void)
{
	for (int key = 0; key < KEYS; key++)
		assert_int_equal(tickwheel_key_set(tw, key, now + 10 * HOUR - key * TICK), 0);
}

/* Each deadline is the earliest yet, so each could ask for the wheel to be woken sooner. */
TEST(falling_deadlines_cost_a_few_system_calls_a_tick)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	unsigned int calls = calls_of(nothing, set_ever_earlier);
	uint64_t ticks = (clock_ns(CLOCK_MONOTONIC) - start) / TICK + 1;

	note("%u calls for %d keys in %llu ticks", calls, KEYS, (unsigned long long)ticks);
	assert_at_most(calls, KEYS / 100 + 6 * ticks);
}

static uint64_t ids[KEYS];

static void add_all(void)
{
	tw = handle_open(.tick_ns = TICK);
	handle_fill(tw, KEYS, now + HOUR, 0, ids);
}

static void postpone_ids(void)
{
	for (int i = 0; i < KEYS; i++)
		assert_false(tickwheel_reset(tw, ids[i], now + 2 * HOUR, 0, TICKWHEEL_ABSOLUTE));
}

TEST(postponing_ids_makes_no_system_call)
{
	assert_int_equal(calls_of(add_all, postpone_ids), 0);
}

static void never_runs(struct tickwheel_timeouts *from UNUSED,
		       struct tickwheel_timeout *timeout UNUSED)
{
	fail();
}

static void init_all(void)
{
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), 0);
	for (int i = 0; i < KEYS; i++)
		assert_int_equal(tickwheel_timeout_init(loop, &timeouts[i], never_runs), 0);
}

static void start_all(void)
{
	for (int i = 0; i < KEYS; i++)
		tickwheel_timeout_start(loop, &timeouts[i], HOUR);
}

static void start_all_and_settle(void)
{
	init_all();
	start_all();
	settle();
}

static void use_all(void)
{
	for (struct tickwheel_timeout *timeout = timeouts; timeout < timeouts + KEYS; timeout++) {
		tickwheel_timeout_repeat(loop, timeout, 2 * HOUR, 3 * HOUR);
		tickwheel_timeout_again(loop, timeout);
		assert_true(tickwheel_timeout_is_active(timeout));
		assert_int_equal(tickwheel_timeout_left(loop, timeout), 3 * HOUR);
		tickwheel_timeout_stop(loop, timeout);
		tickwheel_timeout_start(loop, timeout, 0);
		assert_true(tickwheel_timeouts_more(loop));
		tickwheel_timeout_start(loop, timeout, HOUR);
	}
}

TEST(a_hundred_timeouts_cost_under_one_system_call_to_start_and_none_later)
{
	assert_in_range(calls_of(init_all, start_all), 1, KEYS / 100);
	assert_int_equal(calls_of(start_all_and_settle, use_all), 0);
}

TEST_MAIN()
