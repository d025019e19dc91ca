// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests that a wheel has only one loop of timeouts at a time. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "probe.h"

#define RACERS	4

static void assert_busy(struct tickwheel *tw)
{
	struct tickwheel_timeouts *second = rig.loop;

	assert_int_equal(tickwheel_timeouts_new(tw, &second), -EBUSY);
	assert_null(second);
}

static void assert_free(struct tickwheel *tw)
{
	struct tickwheel_timeouts *loop;

	assert_int_equal(tickwheel_timeouts_new(tw, &loop), 0);
	tickwheel_timeouts_free(loop);
}

static struct tickwheel *second_handle(struct tickwheel *tw)
{
	assert_int_equal(tickwheel_adopt(dup(tickwheel_fd(tw)), 0, &tw), 0);
	return tw;
}

TEST(a_second_loop_is_refused_until_the_first_is_freed)
{
	struct tickwheel *other = handle_open_keyed();

	rig_open_manual();
	probe_start('a', SEC);
	assert_busy(rig.tw);
	assert_free(other);
	assert_busy(rig.tw);
	assert_runs_after(SEC, "a");
	rig_free_loop();
	assert_free(rig.tw);
}

TEST(a_second_loop_is_refused_on_another_handle_however_many_are_closed)
{
	struct tickwheel *second;

	needs_guest("a local wheel has one handle");
	rig_open_manual();
	tickwheel_close(second_handle(rig.tw));
	second = second_handle(rig.tw);
	assert_busy(second);
	rig_close();
	assert_free(second);
	tickwheel_close(second);
}

static void find_busy(void *arg UNUSED)
{
	/* No timeout is active, so this is harmless and leaves the parent's loop in place. */
	rig_free_loop();
	assert_busy(rig.tw);
	assert_busy(second_handle(rig.tw));
}

static void find_free(void *tw)
{
	assert_free(tw);
}

TEST(a_second_loop_is_refused_in_another_process)
{
	needs_guest("a local wheel has one process");
	rig_open_manual();
	in_child(find_busy, NULL);
	assert_busy(rig.tw);
	rig_free_loop();
	in_child(find_free, rig.tw);
}

static void run_loop_and_stop(void *tw)
{
	struct tickwheel_timeout timeout;

	assert_int_equal(tickwheel_timeouts_new(tw, &rig.loop), 0);
	assert_int_equal(tickwheel_timeout_init(rig.loop, &timeout, NULL), 0);
	tickwheel_timeout_start(rig.loop, &timeout, SEC);
	raise(SIGSTOP);
}

TEST(a_killed_process_frees_the_wheel_and_leaves_no_timeout_behind)
{
	struct tickwheel_timeout timeout;
	struct tickwheel *tw;
	siginfo_t info;
	pid_t child;

	needs_guest("a local wheel has one process");
	tw = handle_open_keyed();
	child = child_start(run_loop_and_stop, tw);
	child_await_stop(child);
	assert_busy(tw);
	kill(child, SIGKILL);
	assert_ok(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
	assert_free(tw);
	child_wait(child);

	assert_int_equal(tickwheel_timeouts_new(tw, &rig.loop), 0);
	assert_int_equal(tickwheel_timeout_init(rig.loop, &timeout, NULL), 0);
	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_timeouts_run(rig.loop, 1, 0), 0);
	assert_int_equal(key_deadline(tw, timeout.key), TICKWHEEL_NEVER);
	rig_free_loop();
}

static struct race {
	struct tickwheel *tw;
	atomic_uint tried, won;
} *race;

static void try_for_loop(void *arg UNUSED)
{
	race->won += !tickwheel_timeouts_new(race->tw, &rig.loop);
	race->tried++;
	assert_eventually(race->tried == RACERS);
}

TEST(of_processes_that_race_to_make_a_loop_one_wins)
{
	needs_guest("a local wheel has one process");
	race = guarded_alloc(sizeof(*race));
	race->tw = handle_open_keyed();
	for (int round = 0; round < 5; round++) {
		race->tried = 0;
		race->won = 0;
		in_children(RACERS, try_for_loop, NULL);
		assert_int_equal(race->won, 1);
	}
}

TEST_MAIN()
