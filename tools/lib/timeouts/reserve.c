// SPDX-License-Identifier: MIT
/*
 * Reserves a wheel for one loop of timeouts.
 *
 * The word "loop" in the wheel's header holds the reservation, which names a process and the
 * program that it runs. To learn whether that process still lives, we ask the open file,
 * which all sharers have: the holder is its F_SETOWN owner, and the kernel does not confuse
 * that with a later process that has the same pid.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

#include "timeouts.h"

/* Returns a number that is the same throughout a process, and changes with execve(). */
static uint32_t program_id(void)
{
	static uint32_t id;
	uint32_t none = 0;

	__atomic_compare_exchange_n(&id, &none, twl_clock_read(CLOCK_MONOTONIC) | 1, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return __atomic_load_n(&id, __ATOMIC_RELAXED);
}

static uint64_t own_reservation(void)
{
	return (uint64_t)program_id() << 32 | getpid();
}

/* A process that has exited counts as dead before it is reaped. In doubt, it counts as alive. */
static bool lives(pid_t pid)
{
	struct pollfd exit = { .fd = syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	bool exited;

	if (exit.fd < 0)
		return errno != ESRCH;
	exited = poll(&exit, 1, 0) > 0;
	close(exit.fd);
	return !exited;
}

static int reserve_shared(struct tickwheel_timeouts *loop, __u64 *word)
{
	__u64 own = own_reservation(), held = __atomic_load_n(word, __ATOMIC_SEQ_CST);
	int fd = loop->tw->fd, err;
	pid_t owner = held ? fcntl(fd, F_GETOWN) : 0;

	if (owner < 0)
		return -errno;
	if (held == own || (owner && owner != getpid() && lives(owner)))
		return -EBUSY;

	/* Set the owner first, or a new reservation could seem to be a dead process's. */
	if (fcntl(fd, F_SETOWN, getpid()))
		return -errno;
	if (__atomic_compare_exchange_n(word, &held, own, false, __ATOMIC_SEQ_CST,
					__ATOMIC_SEQ_CST))
		loop->reservation = own;
	/* Of two racing processes, either may have set the owner last. Both now set the winner. */
	err = fcntl(fd, F_SETOWN, (pid_t)(loop->reservation ?: held)) ? -errno : 0;
	return loop->reservation ? err : -EBUSY;
}

int twl_timeouts_reserve(struct tickwheel_timeouts *loop)
{
	__u64 *word = &twl_keys_of(loop->tw)->header->loop;

	if (!loop->tw->local)
		return reserve_shared(loop, word);
	if (__atomic_exchange_n(word, 1, __ATOMIC_SEQ_CST))
		return -EBUSY;
	loop->reservation = 1;
	twl_keys_local_set_one_writer(loop->tw, true);
	return 0;
}

/* Give the reservation up. A forked child's copy of a loop leaves its parent's alone. */
void twl_timeouts_unreserve(struct tickwheel_timeouts *loop)
{
	__u64 held = loop->reservation;

	if (held && loop->tw->local)
		twl_keys_local_set_one_writer(loop->tw, false);
	if (held && (loop->tw->local || held == own_reservation()))
		__atomic_compare_exchange_n(&twl_keys_of(loop->tw)->header->loop, &held, 0, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
