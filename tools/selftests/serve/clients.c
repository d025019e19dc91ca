// SPDX-License-Identifier: GPL-2.0
// runs: host
/* Clients that misbehave or are too many. The server stays small, and serves the others. */
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "files.h"
#include "instance.h"
#include "raw.h"

#define MIB		(1 << 20)
#define DESCRIPTORS	1024
#define FLOOD		3000
#define TAKERS		1000

static const struct tickwheel_job_take waiting_take = { .wait.timeout_ns = -1 };
static struct tickwheel *tw;
static struct tickwheel_job job;
static uint64_t descriptors, memory;

/* What the server has after a first job is what it may keep. */
static void begin(unsigned int limit)
{
	server_begin(.descriptors = limit);
	tw = jobs_open("./w");
	assert_others_are_served();
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 0);
	descriptors = server_descriptors();
	memory = server_memory();
}

static void assert_nothing_is_left(void)
{
	assert_others_are_served();
	assert_eventually(server_descriptors() <= descriptors);
	assert_at_most(server_memory(), memory + 4 * MIB);
}

static void needs_descriptors(unsigned int count)
{
	struct rlimit files;

	assert_ok(getrlimit(RLIMIT_NOFILE, &files));
	if (files.rlim_max < count) {
		note("it needs %u descriptors", count);
		skip();
	}
}

TEST(clients_that_stop_at_any_point_of_a_conversation_hold_nobody_up)
{
	struct tickwheel_job_put request = { .name = (uintptr_t)"a", .name_size = 1 };
	int stopped[4];

	begin(0);
	stopped[0] = raw_connect();
	stopped[1] = raw_connect();
	raw_send(stopped[1], HELLO("w"), sizeof(struct twl_hello), open("w", O_RDWR), 1);
	stopped[2] = raw_join(O_RDWR);
	stopped[3] = raw_join(O_RDWR);
	raw_request(stopped[3], TICKWHEEL_IOC_JOB_PUT, &request);
	assert_others_are_served();
	assert_int_equal(tickwheel_job_take(tw, &job, 0, PATIENCE_NS), 1);
	for (size_t i = 0; i < ARRAY_SIZE(stopped); i++)
		close(stopped[i]);
	assert_nothing_is_left();
}

TEST(a_client_that_never_reads_is_dropped)
{
	static char data[TICKWHEEL_JOB_DATA_MAX];
	union twl_request request;
	int socket, size, sent = 0;

	begin(0);
	put(tw, "a", .data = data, .data_size = sizeof(data));
	socket = raw_join(O_RDONLY);
	size = twl_wire_pack(&request, TICKWHEEL_IOC_JOB_LIST,
			     &(struct tickwheel_list) { .count = 16 });
	while (raw_send(socket, &request, size, -1, 0))
		assert_at_most(++sent, 100000);
	assert_nothing_is_left();
}

TEST(a_job_that_its_taker_never_read_comes_back_with_no_attempt_used)
{
	int socket;

	begin(0);
	socket = raw_join(O_RDWR);
	raw_request(socket, TICKWHEEL_IOC_JOB_TAKE, &waiting_take);
	put(tw, "a");
	assert_true(wheel_readable(socket, PATIENCE_MS));
	close(socket);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, PATIENCE_NS), 1);
	assert_int_equal(job.attempts, 1);
}

TEST(a_client_that_breaks_the_protocol_is_dropped)
{
	struct tickwheel_job_put arg = { .name = (uintptr_t)"a", .name_size = 1 };
	static union {
		union twl_request request;
		char bytes[4 * TWL_REQUEST_MAX];
	} message;
	int size = twl_wire_pack(&message.request, TICKWHEEL_IOC_JOB_PUT, &arg), socket;
	const size_t sizes[] = { 0, 1, 4, 8, size - 8, size - 1, size + 1, size + 8,
				 sizeof(message) };

	begin(0);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		socket = raw_join(O_RDWR);
		assert_true(raw_send(socket, &message, sizes[i], -1, 0));
		assert_int_equal(raw_result(socket), DROPPED);
		close(socket);
	}
	socket = raw_join(O_RDWR);
	raw_request(socket, TICKWHEEL_IOC_JOB_TAKE, &waiting_take);
	assert_int_equal(raw_call(socket, TICKWHEEL_IOC_JOB_PUT, &arg), DROPPED);
	assert_int_equal(handle_info(tw).live, 0);
	assert_nothing_is_left();
}

TEST(garbage_gets_an_error_or_ends_the_connection)
{
	uint64_t seed = random_seed(), words[64];

	begin(0);
	for (int i = 0; i < 300; i++) {
		int socket = i % 2 ? raw_join(O_RDWR) : raw_connect();

		for (size_t at = 0; at < ARRAY_SIZE(words); at++)
			words[at] = random_next(&seed);
		if (i % 3 == 0)
			words[0] = TWL_HELLO | (uint64_t)TWL_WIRE_VERSION << 32;
		assert_true(raw_send(socket, words, random_below(&seed, sizeof(words)), -1, 0));
		assert_true(raw_result(socket) < 0);
		close(socket);
	}
	assert_nothing_is_left();
}

TEST(descriptors_that_the_server_did_not_ask_for_are_closed)
{
	const uint32_t stop[] = { TWL_STOP_WAITING, 0 };
	int ends[2];

	begin(DESCRIPTORS);
	assert_ok(pipe2(ends, O_CLOEXEC));
	for (int i = 0; i < 10; i++) {
		int socket = raw_join(O_RDWR);

		if (i % 2)
			raw_send(socket, HELLO("w"), sizeof(struct twl_hello), ends[1], 253);
		else
			raw_send(socket, stop, i % 4 ? sizeof(stop) : 0, ends[1], 253);
		assert_int_equal(raw_result(socket), DROPPED);
		close(socket);
	}
	close(ends[1]);
	assert_int_equal(poll(&(struct pollfd) { .fd = ends[0] }, 1, PATIENCE_MS), 1);
	assert_nothing_is_left();
}

TEST(thousands_of_silent_connections_make_way_for_clients)
{
	static int sockets[FLOOD];

	needs_descriptors(FLOOD + 100);
	begin(DESCRIPTORS);
	for (int i = 0; i < FLOOD; i++)
		sockets[i] = raw_connect();
	assert_others_are_served();
	assert_at_most(server_descriptors(), DESCRIPTORS / 2);
	for (int i = 0; i < FLOOD; i++)
		close(sockets[i]);
	assert_nothing_is_left();
}

static void join_until_refused(void *arg UNUSED)
{
	int fd = open("w", O_RDWR), refused = 0;

	for (int i = 0; i < FLOOD; i++) {
		const struct twl_hello *hello = HELLO("w", .client = i, .flags = TWL_HELLO_JOIN);
		int socket = raw_connect(), result = raw_hello(socket, hello, fd);

		if (result) {
			assert_int_equal(result, -EUSERS);
			close(socket);
			refused++;
		}
	}
	assert_in_range(refused, FLOOD - DESCRIPTORS / 2, FLOOD);
	assert_int_equal(file_try("./w", O_RDWR, NULL), -EUSERS);
	raise(SIGSTOP);
}

TEST(a_process_that_leaks_handles_leaves_room_for_others)
{
	pid_t leaker;

	begin(DESCRIPTORS);
	leaker = child_start(join_until_refused, NULL);
	child_await_stop(leaker);
	assert_others_are_served();
	child_kill(leaker);
	assert_nothing_is_left();
}

static void join_as_nobody(void *arg UNUSED)
{
	become_user(NOBODY, NOBODY);
	join_until_refused(NULL);
}

TEST(another_user_leaves_room_however_many_processes_it_has)
{
	pid_t leakers[2];

	needs_root();
	begin(DESCRIPTORS);
	assert_ok(chmod("w", 0666));
	for (size_t i = 0; i < ARRAY_SIZE(leakers); i++) {
		leakers[i] = child_start(join_as_nobody, NULL);
		child_await_stop(leakers[i]);
	}
	assert_others_are_served();
	for (size_t i = 0; i < ARRAY_SIZE(leakers); i++)
		child_kill(leakers[i]);
	assert_nothing_is_left();
}

TEST(jobs_are_refused_at_the_servers_size_and_rm_makes_room)
{
	static char data[TICKWHEEL_JOB_DATA_MAX];
	struct tickwheel_put big = {
		.data = data, .data_size = sizeof(data), .flags = TICKWHEEL_NO_SYNC,
	};
	int count = 0, err;

	server_begin(.option = "--size=1");
	tw = jobs_open("./w");
	while (!(err = tickwheel_job_add(tw, &big, job.name)))
		assert_at_most(++count, MIB / sizeof(data));
	assert_int_equal(err, -ENOSPC);
	assert_ok(unlink("w"));
	tw = jobs_open("./next");
	for (int i = 0; i < count / 2; i++)
		assert_int_equal(tickwheel_job_add(tw, &big, job.name), 0);
}

static bool is_quiet_for(uint64_t ns)
{
	uint64_t before = server_switches();

	sleep_ns(ns);
	return server_switches() == before;
}

/* The first wait is for the writer, which has a change to write after 50 ms. */
static void assert_idle(void)
{
	assert_int_equal(tickwheel_job_sync(tw), 0);
	for (int tries = 0; !is_quiet_for(200 * MSEC); tries++)
		assert_at_most(tries, 20);
	assert_true(is_quiet_for(1100 * MSEC));
}

TEST(an_idle_server_never_wakes_even_with_blocked_takers_and_waiting_jobs)
{
	uint64_t switches;
	char name[16];

	needs_descriptors(4 * TAKERS);
	begin(0);
	assert_idle();
	for (int i = 0; i < TAKERS; i++) {
		raw_request(raw_join(O_RDWR), TICKWHEEL_IOC_JOB_TAKE, &waiting_take);
		snprintf(name, sizeof(name), "%d", i);
		put(tw, name, .when_ns = 24 * HOUR + i * SEC, .flags = TICKWHEEL_NO_SYNC);
	}
	assert_ok(tickwheel_fd(tw));
	assert_idle();

	switches = server_switches();
	put(tw, "now");
	assert_int_equal(job_info(tw).running, 1);
	assert_at_least(server_switches(), switches + 1);
}

TEST_MAIN()
