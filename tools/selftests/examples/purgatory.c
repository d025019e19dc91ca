// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* Tests of the example server whose requests wait until they are completed or time out. */
#include <sys/socket.h>

#include "server.h"

#define ROUNDS		20
/* So few requests at a time cannot overflow a socket buffer. */
#define REQUESTS	50

TEST(a_request_completes_before_its_deadline_or_times_out_at_it)
{
	int wheel = wheel_open(.flags = MANUAL_KEYS);
	struct server server = server_start("/examples/purgatory", NULL, wheel);
	int waiter = client_connect(&server, SOCK_DGRAM);
	int worker = client_connect(&server, SOCK_DGRAM);

	client_send(waiter, "wait a 200\n");
	client_send(waiter, "wait b 200\r\n");
	assert_answer(waiter, "duplicate a", "wait a 1");
	wheel_advance(wheel, 200 * MSEC - 1);
	assert_answer(worker, "ok a", "done a");
	assert_string_equal(client_receive(waiter), "completed a");
	wheel_advance(wheel, 1);
	assert_string_equal(client_receive(waiter), "timeout b");
	assert_answer(worker, "unknown b", "done b");
	await_live_timers(wheel, 0);
	server_stop(&server);
}

TEST(a_full_wheel_refuses_a_request_until_a_key_is_free)
{
	int wheel = wheel_open(.flags = MANUAL_KEYS, .max_timers = 1);
	struct server server = server_start("/examples/purgatory", NULL, wheel);
	int client = client_connect(&server, SOCK_DGRAM);

	client_send(client, "wait a 100");
	assert_answer(client, "full b", "wait b 100");
	assert_answer(client, "completed a", "done a");
	assert_string_equal(client_receive(client), "ok a");
	client_send(client, "wait b 200");
	assert_answer(client, "duplicate b", "wait b 1");
	wheel_advance(wheel, 200 * MSEC);
	assert_string_equal(client_receive(client), "timeout b");
	server_stop(&server);
}

TEST(a_bad_command_gets_an_error)
{
	static const char * const bad[] = {
		"\n", "wait", "wait a", "wait a -1", "wait a 1x", "wait a 99999999999999999999",
		"done a b c d e",
	};
	struct server server = server_start("/examples/purgatory", NULL, -1);
	int client = client_connect(&server, SOCK_DGRAM);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		client_send(client, "%s", bad[i]);
		assert_memory_equal(client_receive(client), "error ", 6);
	}
	client_send(client, "done %0300d", 0);
	assert_memory_equal(client_receive(client), "error ", 6);
	client_send(client, "done a%cb", 0);
	assert_memory_equal(client_receive(client), "error ", 6);
	server_stop(&server);
}

/* The first request always completes and the last always times out; the rest race. */
static int race(int waiter, int worker, uint64_t *seed)
{
	bool done[REQUESTS] = { 0 }, ended[REQUESTS] = { 0 };
	uint64_t earliest[REQUESTS];
	int completed = 0;

	for (int i = 0; i < REQUESTS; i++) {
		int ms = i ? random_below(seed, 1 << random_below(seed, 9)) : 3600000;

		earliest[i] = clock_ns(CLOCK_MONOTONIC) + ms * MSEC;
		client_send(waiter, "wait %d %d", i, ms);
	}
	for (int i = 0; i < REQUESTS - 1; i++)
		client_send(worker, "done %d", i);
	for (int i = 0; i < REQUESTS - 1; i++) {
		done[i] = !strncmp(client_receive(worker), "ok ", 3);
		assert_true(done[i] || clock_ns(CLOCK_MONOTONIC) >= earliest[i]);
		completed += done[i];
	}
	for (int answers = 0; answers < REQUESTS; answers++) {
		char outcome[16];
		int i;

		assert_int_equal(sscanf(client_receive(waiter), "%15s %d", outcome, &i), 2);
		assert_in_range(i, 0, REQUESTS - 1);
		assert_string_equal(outcome, done[i] ? "completed" : "timeout");
		assert_false(ended[i]);
		ended[i] = true;
	}
	return completed;
}

TEST(racing_on_the_real_clock_each_request_ends_in_one_way)
{
	int wheel = wheel_open(.flags = TICKWHEEL_KEYED), completed = 0;
	struct server server = server_start("/examples/purgatory", NULL, wheel);
	int waiter = client_connect(&server, SOCK_DGRAM);
	int worker = client_connect(&server, SOCK_DGRAM);
	uint64_t seed = random_seed();

	for (int round = 0; round < ROUNDS; round++)
		completed += race(waiter, worker, &seed);
	note("%d of %d requests completed", completed, ROUNDS * REQUESTS);
	await_live_timers(wheel, 0);
	assert_answer(waiter, "unknown last", "done last");
	server_stop(&server);
}

TEST_MAIN()
