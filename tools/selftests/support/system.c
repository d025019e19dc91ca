// SPDX-License-Identifier: GPL-2.0
/* The helpers of selftest.h for clocks, child processes, memory and kernel files. */
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "selftest.h"

static struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec) { .tv_sec = ns / SEC, .tv_nsec = ns % SEC };
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	assert_ok(clock_gettime(clock, &now));
	return now.tv_sec * SEC + now.tv_nsec;
}

void sleep_ns(uint64_t ns)
{
	struct timespec left = to_timespec(ns);

	while (nanosleep(&left, &left))
		assert_int_equal(errno, EINTR);
}

static int64_t stepped_ns;

void step_wall_clock(int64_t ns)
{
	struct timespec then = to_timespec(clock_ns(CLOCK_REALTIME) + ns);

	assert_ok(clock_settime(CLOCK_REALTIME, &then));
	stepped_ns += ns;
}

void restore_wall_clock(void)
{
	if (stepped_ns)
		step_wall_clock(-stepped_ns);
}

pid_t child_start(void (*run)(void *arg), void *arg)
{
	static const int caught[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS };
	pid_t pid;

	fflush(NULL);
	pid = fork();
	assert_ok(pid);
	if (pid)
		return pid;

	/* Otherwise cmocka would catch a failure and run the remaining cases in the child too. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		signal(caught[i], SIG_DFL);
	/* A case that fails does not stop its children, so they die with the program. */
	assert_ok(prctl(PR_SET_PDEATHSIG, SIGKILL));
	run(arg);
	_exit(EXIT_SUCCESS);
}

int child_wait(pid_t pid)
{
	int status;

	assert_int_equal(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)), pid);
	/* cmocka aborts in mid-line, which would hide the next TAP result. */
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT)
		fputc('\n', stderr);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void child_join(pid_t pid)
{
	assert_int_equal(child_wait(pid), EXIT_SUCCESS);
}

void in_child(void (*run)(void *arg), void *arg)
{
	child_join(child_start(run, arg));
}

void in_children(size_t count, void (*run)(void *arg), void *arg)
{
	pid_t pids[count];

	for (size_t i = 0; i < count; i++)
		pids[i] = child_start(run, arg);
	for (size_t i = 0; i < count; i++)
		child_join(pids[i]);
}

void in_threads(size_t count, void *(*run)(void *number))
{
	pthread_t threads[count];

	for (uintptr_t i = 0; i < count; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run, (void *)i), 0);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(pthread_join(threads[i], NULL), 0);
}

void become_user(uid_t uid, gid_t gid)
{
	assert_ok(setgroups(0, NULL));
	assert_ok(setgid(gid));
	assert_ok(setuid(uid));
}

struct user {
	uid_t uid;
	gid_t gid;
	void (*run)(void *arg);
	void *arg;
};

static void run_as_user(void *arg)
{
	const struct user *user = arg;

	become_user(user->uid, user->gid);
	user->run(user->arg);
}

void as_user(uid_t uid, gid_t gid, void (*run)(void *arg), void *arg)
{
	in_child(run_as_user, &(struct user) { uid, gid, run, arg });
}

static void set_clock_offset(clockid_t clock, long long ns)
{
	long long second = SEC, fraction = (ns % second + second) % second;

	assert_int_equal(file_write("/proc/self/timens_offsets", "%d %lld %lld", clock,
				    (ns - fraction) / second, fraction), 0);
}

void in_time_namespace(int64_t monotonic, int64_t boottime, void (*run)(void *arg), void *arg)
{
	int own = open("/proc/self/ns/time", O_RDONLY | O_CLOEXEC);
	pid_t pid;

	/* Only children enter the new namespace, and setns() keeps later children out of it. */
	assert_ok(unshare(CLONE_NEWTIME));
	set_clock_offset(CLOCK_MONOTONIC, monotonic);
	set_clock_offset(CLOCK_BOOTTIME, boottime);
	pid = child_start(run, arg);
	assert_ok(setns(own, CLONE_NEWTIME));
	close(own);
	child_join(pid);
}

void child_await_sleep(pid_t pid)
{
	char path[32], state;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	do {
		char *stat;

		sleep_ns(MSEC);
		stat = file_read(path);
		state = strrchr(stat, ')')[2];
		free(stat);
		assert_int_not_equal(state, 'Z');
	} while (state != 'S');
}

void child_await_stop(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
	assert_true(WIFSTOPPED(status));
}

void child_kill(pid_t pid)
{
	assert_ok(kill(pid, SIGKILL));
	assert_int_equal(child_wait(pid), 128 + SIGKILL);
}

void set_urgent(bool urgent)
{
	struct sched_param param = { .sched_priority = urgent };
	int policy = urgent ? SCHED_FIFO | SCHED_RESET_ON_FORK : SCHED_OTHER;

	assert_ok(sched_setscheduler(0, policy, &param));
}

static void exec_client32(void *fd)
{
	assert_ok(chdir(dirname(realpath("/proc/self/exe", NULL))));
	assert_ok(dup2(*(int *)fd, STDIN_FILENO));
	assert_ok(execl("./client32", "client32", NULL));
}

void run_client32(int fd)
{
	in_child(exec_client32, &fd);
}

void *guarded_alloc(size_t size)
{
	size_t page = getpagesize(), span = (size + page - 1) / page * page;
	char *base = mmap(NULL, span + page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);

	assert_ptr_not_equal(base, MAP_FAILED);
	assert_ok(mprotect(base + span, page, PROT_NONE));
	return base + span - size;
}

char *file_read(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;

	if (!file)
		fail_msg("%s: %s", path, strerror(errno));
	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = strdup("");
	}
	fclose(file);
	return text;
}

int file_write(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC), result;
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	result = sys_result(vdprintf(fd, format, args));
	va_end(args);
	close(fd);
	return result < 0 ? result : 0;
}

uint64_t file_number(const char *path, const char *key)
{
	char *text = file_read(path), *rest = text, *line;
	size_t length = strlen(key);
	uint64_t value;

	do {
		line = strsep(&rest, "\n");
		if (!line)
			fail_msg("%s has no line %s", path, key);
	} while (strncmp(line, key, length));
	value = strtoull(line + length, NULL, 10);
	free(text);
	return value;
}

uint64_t free_bytes(void)
{
	return file_number("/proc/meminfo", "MemFree:") * 1024;
}
