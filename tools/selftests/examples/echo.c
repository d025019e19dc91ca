// SPDX-License-Identifier: GPL-2.0
// runs: stock
/*
 * Tests of the libuv echo server. Most use the manual clock, so that the machine's speed
 * cannot decide which client is idle.
 */
#include <sys/resource.h>
#include <sys/socket.h>

#include "server.h"

#define CONNECTIONS	10000
#define TALKER_EVERY	4
#define REAL_CLIENTS	100

static int clients[CONNECTIONS];

static void assert_open(int client)
{
	char byte;

	assert_errno(recv(client, &byte, 1, MSG_DONTWAIT), EAGAIN);
}

static void assert_closed(int client)
{
	assert_string_equal(client_receive(client), "");
}

TEST(of_ten_thousand_connections_exactly_the_silent_are_closed_and_not_early)
{
	struct rlimit limit = { 2 * CONNECTIONS, 2 * CONNECTIONS };
	int wheel = wheel_open(.flags = MANUAL_KEYS);
	struct server server;
	uint64_t rings;

	assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
	server = server_start("/examples/echo", "30000", wheel);
	for (int i = 0; i < CONNECTIONS; i++) {
		clients[i] = client_connect(&server, SOCK_STREAM);
		/* Stay within the listen queue, or a connect takes a second. */
		if (i % 1000 == 999)
			await_live_timers(wheel, i + 1);
	}

	wheel_advance_to(wheel, 30 * SEC - 1);
	rings = wheel_info(wheel).rings;
	for (int i = 0; i < CONNECTIONS; i += TALKER_EVERY)
		assert_int_equal(write(clients[i], "hello", 5), 5);
	for (int i = 0; i < CONNECTIONS; i += TALKER_EVERY)
		assert_string_equal(client_receive(clients[i]), "hello");
	assert_int_equal(wheel_info(wheel).rings, rings);
	for (int i = 0; i < CONNECTIONS; i++)
		assert_open(clients[i]);

	wheel_advance(wheel, 1);
	for (int i = 0; i < CONNECTIONS; i++)
		if (i % TALKER_EVERY)
			assert_closed(clients[i]);
	wheel_advance_to(wheel, 60 * SEC - 2);
	await_live_timers(wheel, CONNECTIONS / TALKER_EVERY);
	for (int i = 0; i < CONNECTIONS; i += TALKER_EVERY)
		assert_open(clients[i]);

	wheel_advance_to(wheel, 60 * SEC);
	for (int i = 0; i < CONNECTIONS; i += TALKER_EVERY)
		assert_closed(clients[i]);
	await_live_timers(wheel, 0);
	server_stop(&server);
}

TEST(on_the_real_clock_no_connection_is_closed_early)
{
	struct server server = server_start("/examples/echo", "300", -1);
	uint64_t start[REAL_CLIENTS];

	for (int i = 0; i < REAL_CLIENTS; i++) {
		start[i] = clock_ns(CLOCK_MONOTONIC);
		clients[i] = client_connect(&server, SOCK_STREAM);
	}
	for (int i = 0; i < REAL_CLIENTS; i++) {
		assert_closed(clients[i]);
		assert_at_least(clock_ns(CLOCK_MONOTONIC) - start[i], 300 * MSEC);
	}
	server_stop(&server);
}

/* By default it takes megabytes to fill a connection. The change lasts until the guest ends. */
static struct server start_with_small_buffers(int wheel)
{
	assert_int_equal(file_write("/proc/sys/net/ipv4/tcp_rmem", "4096 131072 131072"), 0);
	assert_int_equal(file_write("/proc/sys/net/ipv4/tcp_wmem", "4096 16384 131072"), 0);
	return server_start("/examples/echo", "30000", wheel);
}

TEST(a_client_that_reads_late_loses_nothing_and_takes_its_timer_along)
{
	static char block[1 << 16], echoed[sizeof(block)];
	int wheel = wheel_open(.flags = MANUAL_KEYS);
	struct server server = start_with_small_buffers(wheel);
	int client = client_connect(&server, SOCK_STREAM);
	size_t sent = 0;
	ssize_t step;

	for (size_t i = 0; i < sizeof(block); i++)
		block[i] = i % 251;
	/* Send until both directions are full, so that the server has had to queue a write. */
	for (int stalls = 0; stalls < 2; stalls = step < 0 ? stalls + 1 : 0) {
		size_t at = sent % sizeof(block);

		step = send(client, block + at, sizeof(block) - at, MSG_DONTWAIT);
		if (step > 0)
			sent += step;
		else
			child_await_sleep(server.pid);
	}
	for (size_t got = 0; got < sent; got += step) {
		step = recv(client, echoed, sizeof(block) - got % sizeof(block), 0);
		assert_true(step > 0);
		assert_false(memcmp(echoed, block + got % sizeof(block), step));
	}
	close(client);
	await_live_timers(wheel, 0);
	server_stop(&server);
}

TEST_MAIN()
