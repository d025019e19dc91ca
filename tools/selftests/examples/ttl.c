// SPDX-License-Identifier: GPL-2.0
// runs: stock
/*
 * Tests of the example TTL store. It runs on the wall clock, which the cases step to save
 * sleeping.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>

#include "server.h"

#define KEYS	900
#define WINDOW	50
#define PROGRAM	"/tmp/ttl-under-test"

static struct server server;
static int client;

static void start(void)
{
	unlink(PROGRAM);
	assert_ok(symlink("/examples/ttl", PROGRAM));
	server = server_start(PROGRAM, NULL, -1);
	client = client_connect(&server, SOCK_DGRAM);
}

static void stop(void)
{
	server_stop(&server);
	unlink(PROGRAM);
}

static void assert_ttl_near(const char *key, int seconds)
{
	int left;

	client_send(client, "ttl %s", key);
	assert_int_equal(sscanf(client_receive(client), "ttl %d", &left), 1);
	assert_in_range(left, seconds - 600, seconds);
}

TEST(keys_expire_by_lifetime_or_date_unless_persisted_or_set_again)
{
	start();
	assert_answer(client, "ok", "set lifetime 1 3600");
	assert_answer(client, "ok", "set date\033 2 @%lld", (long long)time(NULL) + 7200);
	assert_answer(client, "ok", "set persisted 3 3600");
	assert_answer(client, "ok", "persist persisted");
	assert_answer(client, "ok", "set renewed 4 3600");
	assert_answer(client, "ok", "set renewed 5 36000");
	assert_answer(client, "error expected: SECONDS | @UNIX_TIME", "set renewed 6 soon");
	assert_answer(client, "value 1", "get lifetime");
	assert_answer(client, "ttl none", "ttl persisted");
	assert_ttl_near("lifetime", 3600);
	assert_ttl_near("date\033", 7200);

	step_wall_clock(3 * HOUR);
	assert_string_equal(server_line(&server), "expired lifetime");
	assert_string_equal(server_line(&server), "expired date\\x1b");
	assert_answer(client, "missing", "get lifetime");
	assert_answer(client, "value 3", "get persisted");
	assert_answer(client, "value 5", "get renewed");
	assert_ttl_near("renewed", 7 * 3600);
	stop();
}

/* Exactly the keys numbered @first, @first + 3, ... expire, in that order. */
static void assert_third_expires(int first)
{
	char line[32];

	for (int i = first; i < KEYS; i += 3) {
		snprintf(line, sizeof(line), "expired key%d", i);
		assert_string_equal(server_line(&server), line);
	}
	assert_answer(client, "missing", "get key%d", first);
	assert_false(wheel_readable(server.output, 0));
}

/* Leaves the process stopped between two programs, with nothing to read the wheel. */
static void begin_slow_restart(void)
{
	int script;

	assert_ok(unlink(PROGRAM));
	script = creat(PROGRAM, 0755);
	assert_ok(dprintf(script, "#!/bin/sh\nkill -STOP $$\nexec /examples/ttl \"$@\"\n"));
	assert_ok(close(script));
	assert_ok(kill(server.pid, SIGHUP));
	child_await_stop(server.pid);
}

TEST(timers_due_before_during_and_after_a_restart_each_arrive_once)
{
	start();
	assert_answer(client, "ok", "set forever young");
	for (int first = 0; first < KEYS; first += WINDOW) {
		for (int i = first; i < first + WINDOW; i++)
			client_send(client, "set key%d %d %d", i, i, (i % 3 * 2 + 1) * 3600 + i);
		for (int i = 0; i < WINDOW; i++)
			assert_string_equal(client_receive(client), "ok");
	}
	step_wall_clock(2 * HOUR);
	assert_third_expires(0);

	begin_slow_restart();
	step_wall_clock(2 * HOUR);
	assert_ok(kill(server.pid, SIGCONT));
	assert_string_equal(server_line(&server), "restarted");
	assert_third_expires(1);

	assert_ok(kill(server.pid, SIGHUP));
	assert_string_equal(server_line(&server), "restarted");
	/* The new items take the wheel's keys that the expired ones had. */
	for (int i = 0; i < WINDOW; i++)
		assert_answer(client, "ok", "set newcomer%d 1", i);
	assert_answer(client, "value 2", "get key2");
	assert_ttl_near("key2", 3602);
	step_wall_clock(2 * HOUR);
	assert_third_expires(2);
	assert_answer(client, "value young", "get forever");
	stop();
}

TEST(a_key_with_no_time_left_is_never_seen)
{
	start();
	assert_answer(client, "ok", "set brief 1 0");
	assert_answer(client, "missing", "get brief");
	assert_string_equal(server_line(&server), "expired brief");
	stop();
}

TEST(a_failed_restart_loses_nothing)
{
	start();
	assert_answer(client, "ok", "set key value 3600");
	assert_ok(unlink(PROGRAM));
	assert_ok(kill(server.pid, SIGHUP));
	assert_non_null(strstr(server_line(&server), "cannot restart"));
	assert_answer(client, "value value", "get key");
	step_wall_clock(2 * HOUR);
	assert_string_equal(server_line(&server), "expired key");
	stop();
}

TEST_MAIN()
