// SPDX-License-Identifier: GPL-2.0
/* Starts, stops and measures a server. See instance.h. */
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "instance.h"

struct instance server;

static char top[PATH_MAX], errors[PATH_MAX + 8], program[PATH_MAX];

void server_choose(const char *name)
{
	static char directory[2 * PATH_MAX];

	snprintf(directory, sizeof(directory), "%s/%s", top, name);
	server.directory = directory;
	assert_ok(chdir(directory));
}

/* The program is opened first, because another user may be unable to reach it. */
static void run_server(void *notify_socket)
{
	struct rlimit limit = { server.descriptors, server.descriptors };
	const char * const argv[] = { "tickwheel", "serve", server.directory, server.option, NULL };
	int log = open(errors, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	int fd = open(program, O_PATH | O_CLOEXEC);

	assert_ok(dup2(log, STDERR_FILENO));
	assert_ok(setenv("NOTIFY_SOCKET", notify_socket ?: "", true));
	if (server.descriptors)
		assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
	if (server.uid)
		become_user(server.uid, server.uid);
	assert_ok(prctl(PR_SET_PDEATHSIG, SIGKILL));
	assert_ok(fexecve(fd, (char **)argv, environ));
}

void server_spawn(void)
{
	server.pid = child_start(run_server, NULL);
}

void server_start(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	/* With no name, the kernel picks an abstract one. */
	assert_ok(bind(fd, (struct sockaddr *)&address, sizeof(address.sun_family)));
	assert_ok(getsockname(fd, (struct sockaddr *)&address, &size));
	address.sun_path[0] = '@';
	server.pid = child_start(run_server, address.sun_path);
	if (!wheel_readable(fd, PATIENCE_MS))
		fail_msg("the server did not start: %s", file_read(errors));
	close(fd);
}

static void end_server(int signal, int expected)
{
	pid_t pid = server.pid;
	int status;

	assert_true(pid > 0);
	server.pid = 0;
	assert_ok(kill(pid, signal));
	kill(pid, SIGCONT);
	status = child_wait(pid);
	if (status != expected)
		fail_msg("the server ended with status %d: %s", status, file_read(errors));
}

void server_stop(void)
{
	end_server(SIGTERM, 0);
}

void server_kill(void)
{
	end_server(SIGKILL, 128 + SIGKILL);
}

void server_restart(int signal)
{
	end_server(signal, signal == SIGKILL ? 128 + SIGKILL : 0);
	server_start();
}

void server_freeze(void)
{
	assert_ok(kill(server.pid, SIGSTOP));
	child_await_stop(server.pid);
}

static void remove_top(void)
{
	char command[sizeof(top) + 16];

	snprintf(command, sizeof(command), "rm -rf '%s'", top);
	assert_ok(chdir("/"));
	shell(command);
}

/* A server that has crashed meanwhile, or does so now, fails the case. */
static void clean_up(void *unused UNUSED, size_t size UNUSED)
{
	if (server.pid)
		server_stop();
	remove_top();
}

void server_begin_with(struct instance options)
{
	struct rlimit files;

	if (!program[0])
		assert_non_null(realpath(shell("printf %s \"$(command -v tickwheel)\""), program));
	assert_ok(getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	assert_ok(setrlimit(RLIMIT_NOFILE, &files));

	assert_ok(setenv("TW_HOME", "served", true));
	server = options;
	snprintf(top, sizeof(top), "%s/serve.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	assert_non_null(mkdtemp(top));
	release_at_end(clean_up, top, 0);
	snprintf(errors, sizeof(errors), "%s/errors", top);
	assert_ok(chmod(top, 0755) ?: chdir(top) ?: mkdir("wheels", 0) ?: chmod("wheels", 01777));
	if (server.uid)
		assert_ok(chown("wheels", server.uid, server.uid));
	server_choose("wheels");
	server_start();
}

bool server_said(const char *text)
{
	char *all = file_read(errors);
	bool found = strstr(all, text);

	free(all);
	return found;
}

static glob_t server_files(const char *tail)
{
	char pattern[64];
	glob_t files;

	snprintf(pattern, sizeof(pattern), "/proc/%d/%s", server.pid, tail);
	assert_int_equal(glob(pattern, GLOB_NOSORT, NULL, &files), 0);
	return files;
}

uint64_t server_descriptors(void)
{
	glob_t files = server_files("fd/*");
	uint64_t count = files.gl_pathc;

	globfree(&files);
	return count;
}

uint64_t server_memory(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", server.pid);
	return file_number(path, "RssAnon:") * 1024;
}

uint64_t server_switches(void)
{
	glob_t threads = server_files("task/*/status");
	uint64_t count = 0;

	for (char **path = threads.gl_pathv; *path; path++)
		count += file_number(*path, "voluntary_ctxt_switches:") +
			 file_number(*path, "nonvoluntary_ctxt_switches:");
	globfree(&threads);
	return count;
}

static void do_a_job(void *arg UNUSED)
{
	struct tickwheel *tw = jobs_open("./bystander");
	struct tickwheel_job job;

	assert_int_equal(put_text(tw, "a", "x"), 0);
	take_text(tw, &job, "x");
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_ok(unlink("bystander"));
	assert_int_equal(tickwheel_job_sync(tw), 0);
}

void assert_others_are_served(void)
{
	in_child(do_a_job, NULL);
}

void assert_has_job(const char *path, const char *name)
{
	struct tickwheel *tw = file_open(path, O_RDONLY, NULL);
	struct tickwheel_job job;

	assert_int_equal(tickwheel_job_get(tw, name, &job), 0);
	tickwheel_close(tw);
}

void needs_root(void)
{
	if (geteuid()) {
		note("only root can become other users");
		skip();
	}
}
