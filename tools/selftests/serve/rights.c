// SPDX-License-Identifier: GPL-2.0
// runs: host
/* Who may do what on a served wheel, what counts as proof of that, and whose server is believed. */
#include <signal.h>
#include <sys/socket.h>

#include "files.h"
#include "instance.h"
#include "raw.h"

#define OWNER	4001
#define MEMBER	4002
#define GROUP	4003
#define KEEPER	4004	/* This user runs the server, and has no right to the wheel. */

static struct tickwheel_job job;

static const struct tickwheel_job_put put_a = { .name = (uintptr_t)"a", .name_size = 1 };
static const struct tickwheel_job_name name_a = { .name = (uintptr_t)"a", .name_size = 1 };

/* The library might refuse a call by itself, so the server is asked directly. */
static void assert_rights(int oflag)
{
	int reads = oflag == O_WRONLY ? -EBADF : 0, writes = oflag == O_RDONLY ? -EBADF : 0;
	struct tickwheel_job_move move = { .name = name_a.name, .name_size = 1 };
	struct tickwheel_job_restore restore = { .jobs = (uintptr_t)&put_a, .count = 1 };
	static const uint64_t zeros[32];
	int socket = raw_join(oflag);
	const struct {
		unsigned int command;
		const void *arg;
		int refusal;
	} calls[] = {
		{ TICKWHEEL_IOC_INFO, NULL, 0 },
		{ TICKWHEEL_IOC_JOB_INFO, NULL, 0 },
		{ TICKWHEEL_IOC_JOURNAL_INFO, NULL, 0 },
		{ TWL_SYNC, NULL, 0 },
		{ TICKWHEEL_IOC_JOB_GET, &name_a, reads },
		{ TICKWHEEL_IOC_JOB_FAILURE, &name_a, reads },
		{ TICKWHEEL_IOC_JOB_LIST, zeros, reads },
		{ TICKWHEEL_IOC_JOB_PUT, &put_a, writes },
		{ TICKWHEEL_IOC_JOB_MOVE, &move, writes },
		{ TICKWHEEL_IOC_JOB_RESTORE, &restore, writes },
		{ TICKWHEEL_IOC_JOB_CANCEL, &name_a, writes },
		{ TICKWHEEL_IOC_JOB_RERUN, &move, reads ?: writes },
		{ TICKWHEEL_IOC_JOB_TAKE, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_JOB_DONE, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_JOB_END, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_JOB_RETRY, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_JOB_RENEW, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_JOB_PLAN, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_JOB_PAUSE, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_ADVANCE, zeros, reads ?: writes },
		{ TICKWHEEL_IOC_TRIM, NULL, reads ?: writes },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		int result = raw_call(socket, calls[i].command, calls[i].arg);

		if (result == DROPPED || (result == -EBADF) != !!calls[i].refusal)
			fail_msg("call %zu with access %d gave %d", i, oflag, result);
	}
}

TEST(each_call_needs_the_right_that_it_needs_on_a_mount)
{
	server_begin();
	jobs_open("./w");
	assert_rights(O_RDONLY);
	assert_rights(O_WRONLY);
	assert_rights(O_RDWR);
}

static void make_wheel(void *arg UNUSED)
{
	assert_int_equal(put_text(jobs_open("./w"), "secret", "x", .when_ns = HOUR), 0);
}

/* The argument has the bits of the mode that apply to this user. */
static void use_wheel(void *arg)
{
	bool reads = (uintptr_t)arg & 4, writes = (uintptr_t)arg & 2;
	struct tickwheel *tw;

	assert_int_equal(file_try("./w", O_RDONLY, NULL), reads ? 0 : -EACCES);
	assert_int_equal(file_try("./w", O_WRONLY, NULL), writes ? 0 : -EACCES);
	assert_int_equal(file_try("./w", O_RDWR, NULL), reads && writes ? 0 : -EACCES);
	assert_errno(open(TWL_CONTROL "/journal", O_RDONLY), EACCES);
	assert_errno(unlink(TWL_SOCKET), EACCES);
	if (!reads && !writes)
		return;
	tw = file_open("./w", !reads ? O_WRONLY : !writes ? O_RDONLY : O_RDWR, NULL);
	assert_int_equal(tickwheel_job_get(tw, "secret", &job), reads ? 0 : -EBADF);
	assert_int_equal(put(tw, "b"), writes ? 0 : -EBADF);
	assert_int_equal(tickwheel_job_cancel(tw, "b"), writes ? 0 : -EBADF);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), reads && writes ? 0 : -EBADF);
}

TEST(the_mode_of_the_file_decides_what_other_users_may_do)
{
	needs_root();
	server_begin(.uid = KEEPER);
	as_user(OWNER, GROUP, make_wheel, NULL);
	for (uintptr_t bits = 0; bits <= 6; bits += 2) {
		assert_ok(chmod("w", 0600 | bits << 3));
		as_user(MEMBER, GROUP, use_wheel, (void *)bits);
		as_user(NOBODY, NOBODY, use_wheel, NULL);
		server_restart(SIGTERM);
	}
}

TEST(a_descriptor_that_needs_no_right_proves_none)
{
	int socket;

	server_begin();
	jobs_open("./w");
	socket = raw_connect();
	assert_int_equal(raw_hello(socket, HELLO("w", .flags = TWL_HELLO_JOIN), open("w", O_PATH)),
			 -EBADF);
	assert_int_equal(raw_hello(socket, HELLO("w", .flags = TWL_HELLO_JOIN), open("w", 3)),
			 -EBADF);
	assert_int_equal(raw_call(socket, TICKWHEEL_IOC_JOB_PUT, &put_a), DROPPED);
}

TEST(a_descriptor_of_another_file_reaches_no_wheel_whatever_name_it_gives)
{
	struct twl_hello set_up = *HELLO("../outside", .flags = TWL_HELLO_SET_UP);
	int foreign[] = { memfd_create("w", 0), open("/dev/null", O_RDWR), -1, -1, -1 };
	struct tickwheel *tw;

	server_begin();
	tw = jobs_open("./w");
	put(tw, "a");
	foreign[2] = open("../outside", O_RDWR | O_CREAT, 0600);
	foreign[3] = open(".", O_RDONLY);
	foreign[4] = raw_connect();
	set_up.setup.flags = TICKWHEEL_JOBS;
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		int socket = raw_connect();

		assert_int_equal(raw_hello(socket, HELLO("w"), foreign[i]), -ENOENT);
		assert_true(raw_hello(socket, &set_up, foreign[i]) < 0);

		/* A handle may have a file that was removed long ago, and is told so. */
		raw_hello(socket, HELLO("w", .client = i, .flags = TWL_HELLO_JOIN), foreign[i]);
		assert_true(raw_call(socket, TICKWHEEL_IOC_JOB_GET, &name_a) < 0);
		assert_true(raw_call(socket, TICKWHEEL_IOC_JOB_CANCEL, &name_a) < 0);
	}
	assert_int_equal(job_info(tw).due, 1);
}

TEST(a_reader_cannot_set_a_wheel_up)
{
	server_begin();
	assert_int_equal(raw_hello(raw_connect(), HELLO("w", .flags = TWL_HELLO_SET_UP,
							.setup.flags = TICKWHEEL_JOBS),
				   open("w", O_RDONLY | O_CREAT, 0600)), -EBADF);
}

static void borrow_rights(void *client)
{
	int socket = raw_connect();

	assert_int_equal(raw_hello(socket, HELLO("w", .client = *(uint64_t *)client,
						 .flags = TWL_HELLO_JOIN), open("w", O_RDONLY)), 0);
	assert_int_equal(raw_call(socket, TICKWHEEL_IOC_JOB_PUT, &put_a), -EBADF);
}

TEST(another_process_gets_nothing_from_a_clients_number_and_takes_nothing_away)
{
	uint64_t client = 7;
	int socket;

	server_begin();
	jobs_open("./w");
	socket = raw_connect();
	assert_int_equal(raw_hello(socket, HELLO("w", .client = client, .flags = TWL_HELLO_JOIN),
				   open("w", O_RDWR)), 0);
	in_child(borrow_rights, &client);
	assert_int_equal(raw_call(socket, TICKWHEEL_IOC_JOB_PUT, &put_a), 0);
}

static void expect_no_server(void *arg UNUSED)
{
	assert_int_equal(file_try("./w", O_RDWR | O_CREAT, &CONFIG(.flags = TICKWHEEL_JOBS)),
			 -ENODEV);
	assert_errno(access("w", F_OK), ENOENT);
}

TEST(a_strangers_server_in_a_shared_directory_is_not_believed)
{
	needs_root();
	server_begin(.uid = KEEPER);
	assert_ok(chown(".", 0, 0));
	as_user(OWNER, GROUP, expect_no_server, NULL);
	as_user(KEEPER, KEEPER, make_wheel, NULL);
}

TEST(a_client_of_another_version_is_told_so)
{
	struct twl_hello hello = *HELLO("w");
	int socket;

	server_begin();
	jobs_open("./w");
	socket = raw_connect();
	hello.version++;
	assert_int_equal(raw_hello(socket, &hello, open("w", O_RDWR)), -EPROTONOSUPPORT);
	raw_send(socket, &hello, offsetof(struct twl_hello, client), -1, 0);
	assert_int_equal(raw_result(socket), -EPROTONOSUPPORT);
}

static void refuse_every_version(void *listener)
{
	struct twl_reply reply = { .result = -EPROTONOSUPPORT };
	struct twl_hello hello;

	for (int fd; (fd = accept(*(int *)listener, NULL, NULL)) >= 0; close(fd))
		if (recv(fd, &hello, sizeof(hello), 0) > 0)
			send(fd, &reply, sizeof(reply), MSG_NOSIGNAL);
}

TEST(the_library_and_the_command_name_a_server_of_another_version)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	struct tickwheel *tw;
	pid_t other;

	server_begin();
	tw = jobs_open("./w");
	server_stop();
	assert_int_equal(twl_wire_reach(listener, ".", true), 0);
	assert_ok(listen(listener, 8));
	other = child_start(refuse_every_version, &listener);
	assert_int_equal(put(tw, "a"), -EPROTONOSUPPORT);
	assert_int_equal(file_try("./w", O_RDWR, NULL), -EPROTONOSUPPORT);
	assert_non_null(strstr(shell("! tickwheel put ./w a now 2>&1"), "another version"));
	child_kill(other);
}

TEST(a_second_server_on_a_directory_or_a_store_is_refused)
{
	server_begin();
	assert_non_null(strstr(shell("! timeout 30 tickwheel serve . 2>&1"),
			       "has a server already"));
	assert_non_null(strstr(shell("! timeout 30 tickwheel serve ../b --store .tickwheel 2>&1"),
			       "in use"));
	assert_others_are_served();
}

TEST_MAIN()
