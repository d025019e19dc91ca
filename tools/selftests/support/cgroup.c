// SPDX-License-Identifier: GPL-2.0
/* Makes, fills and removes the memory cgroup of a case. See cgroup.h. */
#include <signal.h>
#include <sys/stat.h>

#include "cgroup.h"

static void set(const char *path, unsigned long long value)
{
	assert_true(!mkdir(CGROUP, 0755) || errno == EEXIST);
	assert_int_equal(file_write(path, "%llu", value), 0);
}

void cgroup_limit(uint64_t bytes)
{
	set(CGROUP "/memory.max", bytes);
}

void cgroup_join(void)
{
	set(CGROUP "/cgroup.procs", getpid());
}

uint64_t cgroup_charged(void)
{
	return file_number(CGROUP "/memory.current", "");
}

uint64_t cgroup_remove(void)
{
	uint64_t kills = file_number(CGROUP "/memory.events", "oom_kill ");

	assert_ok(rmdir(CGROUP));
	return kills;
}

struct member {
	int (*act)(int fd);
	int small_fd, fd, result;
};

/* The child stops and is killed, because exiting would touch new pages too. */
static void be_member(void *arg)
{
	struct member *member = arg;

	for (int fd = member->small_fd;; fd = member->fd) {
		member->result = member->act(fd);
		kill(getpid(), SIGSTOP);
	}
}

int as_member(int (*act)(int fd), int small_fd, int fd)
{
	struct member *member = guarded_alloc(sizeof(*member));
	pid_t pid;

	*member = (struct member) { .act = act, .small_fd = small_fd, .fd = fd };
	pid = child_start(be_member, member);
	child_await_stop(pid);
	set(CGROUP "/cgroup.procs", pid);
	assert_ok(kill(pid, SIGCONT));
	child_await_stop(pid);
	child_kill(pid);
	return member->result;
}
