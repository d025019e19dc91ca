// SPDX-License-Identifier: GPL-2.0
// runs: host stock
/*
 * Tests of the manual's libuv recipe. It gets a local wheel on the host, and the module in a
 * guest. SIGALRM ends a stall.
 */
#include "recipe-libuv.h"
#include "wheel.h"

#define CROWD	1001

static struct tickwheel_timeout timeouts[CROWD];
static struct tickwheel_timeouts *loop;
static struct bridge bridge;
static struct tickwheel *tw;
static uv_loop_t uv;
static int runs;

static void open_loops(tickwheel_timeout_fn callback)
{
	struct tickwheel_config config = {
		.size = sizeof(config),
		.flags = TICKWHEEL_KEYED | TICKWHEEL_FALLBACK,
	};

	assert_int_equal(tickwheel_open(&config, &tw), 0);
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), 0);
	assert_int_equal(uv_loop_init(&uv), 0);
	assert_int_equal(bridge_start(&bridge, &uv, tw, loop), 0);
	for (int i = 0; i < CROWD; i++)
		assert_int_equal(tickwheel_timeout_init(loop, &timeouts[i], callback), 0);
	runs = 0;
	alarm(PATIENCE_MS / 1000);
}

static void close_handle(uv_handle_t *handle, void *arg)
{
	uv_close(handle, NULL);
}

/* A callback has to close the handles for this to return. */
static void run_loops(void)
{
	assert_int_equal(uv_run(&uv, UV_RUN_DEFAULT), 0);
	assert_int_equal(uv_loop_close(&uv), 0);
	tickwheel_timeouts_free(loop);
	tickwheel_close(tw);
	alarm(0);
}

static uint64_t earliest;

static void run_in_order(struct tickwheel_timeouts *from, struct tickwheel_timeout *timeout)
{
	assert_ptr_equal(timeout, &timeouts[runs]);
	assert_at_least(tickwheel_now(tw), earliest);
	if (++runs == CROWD)
		uv_walk(&uv, close_handle, NULL);
}

static uv_poll_t socket_watcher;
static int pipe_ends[2], reads;

static void restart_at_once(struct tickwheel_timeouts *from, struct tickwheel_timeout *timeout)
{
	tickwheel_timeout_start(loop, timeout, 0);
	assert_at_most(++runs, 2 * reads + 2);
	assert_int_equal(write(pipe_ends[1], "x", 1), 1);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
	char bytes[8];

	assert_ok(read(pipe_ends[0], bytes, sizeof(bytes)));
	if (++reads == 100)
		uv_walk(&uv, close_handle, NULL);
}

static void on_uv_timer(uv_timer_t *timer)
{
	earliest = tickwheel_timeouts_refresh(loop) + *(int64_t *)timer->data;
	for (int i = 0; i < CROWD; i++)
		tickwheel_timeout_start(loop, &timeouts[i], *(int64_t *)timer->data);
}

static void count_turn(uv_check_t *check)
{
	++*(int *)check->data;
}

static void crowd_after(int64_t delay)
{
	int turns = 0;
	uv_timer_t timer = { .data = &delay };
	uv_check_t check = { .data = &turns };

	open_loops(run_in_order);
	assert_int_equal(uv_timer_init(&uv, &timer), 0);
	assert_int_equal(uv_timer_start(&timer, on_uv_timer, 5, 0), 0);
	assert_int_equal(uv_check_init(&uv, &check), 0);
	assert_int_equal(uv_check_start(&check, count_turn), 0);
	run_loops();
	assert_int_equal(runs, CROWD);
	/* So few turns show that the loop slept, and did not spin. */
	assert_at_most(turns, 30);
}

/* libuv keeps descriptors for the life of the process, so each case has its own. */
static void crowds(void *arg)
{
	crowd_after(30 * MSEC);
	crowd_after(0);
}

TEST(a_thousand_and_one_timeouts_run_in_order_and_not_early)
{
	in_child(crowds, NULL);
}

static void restless(void *arg)
{
	open_loops(restart_at_once);
	assert_ok(pipe(pipe_ends));
	assert_int_equal(uv_poll_init(&uv, &socket_watcher, pipe_ends[0]), 0);
	assert_int_equal(uv_poll_start(&socket_watcher, UV_READABLE, on_readable), 0);
	tickwheel_timeout_start(loop, &timeouts[0], MSEC);
	run_loops();
	assert_int_equal(reads, 100);
}

TEST(a_timeout_that_restarts_itself_with_no_delay_starves_no_socket)
{
	in_child(restless, NULL);
}

TEST_MAIN()
