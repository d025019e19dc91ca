// SPDX-License-Identifier: GPL-2.0
/* Mounts with a journal, and runs "tickwheel journal". See mounted.h. */
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "mounted.h"

#define LOG	"/tmp/writer.log"
#define SOCKET	"/tmp/writer.socket"

pid_t writer;

static void clean_up(void *object UNUSED, size_t size UNUSED)
{
	if (writer)
		writer_end(SIGKILL);
	umount2(WHEELS, MNT_DETACH);
	shell("rm -rf " STORE " " LOG " " SOCKET);
}

void journal_mount(const char *options)
{
	assert_int_equal(files_try_mount(WHEELS, options), 0);
	release_at_end(clean_up, &writer, 0);
}

void journal_remount(const char *options)
{
	assert_ok(umount(WHEELS));
	assert_int_equal(files_try_mount(WHEELS, options), 0);
}

struct tickwheel_journal_info journal_info(void)
{
	struct tickwheel_journal_info info;
	int fd = open(WHEELS, O_RDONLY | O_CLOEXEC);

	assert_ok(ioctl(fd, TICKWHEEL_IOC_JOURNAL_INFO, &info));
	close(fd);
	return info;
}

int journal_sync(void)
{
	int fd = open(WHEELS, O_RDONLY | O_CLOEXEC), result = sys_result(fsync(fd));

	close(fd);
	return result;
}

struct tickwheel *jobs_open(const char *path, unsigned int flags)
{
	return file_create(path, .flags = TICKWHEEL_JOBS | flags);
}

bool has_job(struct tickwheel *tw, const char *name)
{
	struct tickwheel_job job;
	int result = tickwheel_job_get(tw, name, &job);

	assert_true(!result || result == -ENOENT);
	return !result;
}

static void execute_writer(void *arg UNUSED)
{
	assert_ok(dup2(open(LOG, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO));
	assert_ok(execlp("tickwheel", "tickwheel", "journal", WHEELS, STORE, NULL));
}

void writer_spawn(void)
{
	assert_int_equal(writer, 0);
	writer = child_start(execute_writer, NULL);
}

void writer_start(void)
{
	struct sockaddr_un address = { AF_UNIX, SOCKET };
	struct pollfd ready = { socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), .events = POLLIN };
	char text[16] = "";

	unlink(SOCKET);
	assert_ok(bind(ready.fd, (struct sockaddr *)&address, sizeof(address)));
	setenv("NOTIFY_SOCKET", SOCKET, 1);
	writer_spawn();
	unsetenv("NOTIFY_SOCKET");
	if (poll(&ready, 1, PATIENCE_MS) != 1)
		fail_msg("the writer is not ready: %s", writer_log());
	assert_ok(read(ready.fd, text, sizeof(text) - 1));
	assert_string_equal(text, "READY=1");
	close(ready.fd);
}

int writer_end(int signal)
{
	pid_t pid = writer;

	assert_int_not_equal(pid, 0);
	writer = 0;
	assert_ok(kill(pid, signal));
	return child_wait(pid);
}

const char *writer_log(void)
{
	static char *text;

	free(text);
	text = file_read(LOG);
	return text;
}

void journal_replay(const char *options)
{
	assert_int_equal(writer_end(SIGKILL), 128 + SIGKILL);
	journal_remount(options);
	writer_start();
}

void assert_writer_refuses(const char *mount, const char *store, const char *text)
{
	char command[128];

	snprintf(command, sizeof(command), "timeout 30 tickwheel journal %s %s 2>&1; [ $? = 1 ]",
		 mount, store);
	assert_contains(shell(command), text);
}
