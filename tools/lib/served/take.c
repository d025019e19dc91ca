// SPDX-License-Identifier: MIT
/*
 * A take that waits. The server holds the request until a job is due, and has no timeouts. To stop
 * waiting, we ask it to answer at once. The answer may be a job after all, which then counts.
 */
#include <sys/socket.h>

#include "served/served.h"

struct waiting {
	struct tickwheel *tw;
	struct tickwheel_job *job;
	struct twl_connection *connection;	/* It is NULL unless the server has the request. */
	int64_t timeout_ns;
	uint64_t began_ns;
};

/* Returns 0 once the server has the request, -ENOTCONN if there is none, or another errno. */
static int send_request(struct waiting *waiting, const struct tickwheel_job_take *take)
{
	struct tickwheel_job_take arg = *take;
	struct twl_connection *connection;
	union twl_request request;
	int size, err;

	arg.wait = (struct tickwheel_wait) { .timeout_ns = -1 };
	size = twl_wire_pack(&request, TICKWHEEL_IOC_JOB_TAKE, &arg);
	do {
		err = twl_connection_borrow(waiting->tw, &connection);
		if (err)
			return err;
		err = twl_connection_send(waiting->tw, connection, &request, size);
		if (err)
			twl_connection_return(waiting->tw, connection);
	} while (err == TWL_NOT_DONE);
	waiting->connection = err ? NULL : connection;
	return err;
}

/* Returns the take's result, which is 0 if the server has gone. */
static int collect_reply(struct waiting *waiting, bool is_there)
{
	const uint32_t stop[] = { TWL_STOP_WAITING, 0 };
	struct twl_connection *connection = waiting->connection;
	struct tickwheel_job packed;
	struct twl_reply reply;
	int size;

	if (!connection)
		return 0;
	if (!is_there && send(connection->fd, stop, sizeof(stop), MSG_NOSIGNAL) < 0)
		shutdown(connection->fd, SHUT_RDWR);
	size = twl_connection_receive(waiting->tw, connection, &reply, &packed, sizeof(packed));
	waiting->connection = NULL;
	twl_connection_return(waiting->tw, connection);
	twl_watch_update(waiting->tw, size < 0 ? NULL : &reply);
	if (size > 0 && !twl_wire_unpack_job(waiting->job, &packed, size))
		return -EPROTO;
	return size < 0 ? 0 : reply.result;
}

/* The thread was cancelled. The library's take gives back a job that arrives now. */
static void give_up(void *waiting)
{
	collect_reply(waiting, false);
}

/* Returns how much longer to wait. */
static uint64_t time_left(const struct waiting *waiting)
{
	uint64_t passed;

	if (waiting->timeout_ns < 0)
		return TICKWHEEL_NEVER;
	passed = twl_clock_read(CLOCK_MONOTONIC) - waiting->began_ns;
	return passed < (uint64_t)waiting->timeout_ns ? waiting->timeout_ns - passed : 0;
}

/* Returns 1 if the reply is there, 0 if it is not yet, or an error that ends the wait. */
static int sleep_once(struct waiting *waiting, int cancel_state)
{
	const int fd = waiting->connection ? waiting->connection->fd : -1;
	const uint64_t left = time_left(waiting);
	int ret;

	pthread_cleanup_push(give_up, waiting);
	twl_cancel_restore(cancel_state);
	ret = twl_sleep_on(waiting->tw, fd,
			   fd < 0 && left > TWL_RECONNECT_NS ? TWL_RECONNECT_NS : left);
	twl_cancel_off();
	pthread_cleanup_pop(false);
	return ret;
}

static int wait_for_job(struct waiting *waiting, const struct tickwheel_job_take *take,
			int cancel_state)
{
	for (;;) {
		int ret = waiting->connection ? 0 : send_request(waiting, take), err;

		if (ret && ret != -ENOTCONN)
			return ret;
		err = sleep_once(waiting, cancel_state);
		if (!err && time_left(waiting))
			continue;
		ret = collect_reply(waiting, err > 0);
		/* The interrupt has ended no wait, so it is left for the next. */
		if (ret && err == -ECANCELED)
			tickwheel_interrupt(waiting->tw);
		if (ret || err <= 0)
			return ret ?: err;
	}
}

int twl_served_take(struct tickwheel *tw, const struct tickwheel_job_take *take, int64_t timeout_ns)
{
	struct waiting waiting = {
		.tw = tw,
		.job = (void *)(uintptr_t)take->job,
		.timeout_ns = timeout_ns,
		.began_ns = timeout_ns > 0 ? twl_clock_read(CLOCK_MONOTONIC) : 0,
	};
	int state, ret;

	if (twl_take_interrupt(tw->process))
		return -ECANCELED;
	state = twl_cancel_off();
	ret = wait_for_job(&waiting, take, state);
	twl_cancel_restore(state);
	return ret;
}
