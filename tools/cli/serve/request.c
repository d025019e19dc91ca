// SPDX-License-Identifier: GPL-2.0
/* Checks a client's call against its rights, makes it on its wheel, and replies. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "serve/server.h"
#include "util/text.h"

/* The top of a cursor is free. It gets a mark of this server, whose ids no other server shares. */
#define CURSOR_MARK	(UINT64_C(0xffff) << 48)

struct call {
	struct connection *connection;
	struct wheel *wheel;
	unsigned int command;
	void *arg;
};

/* The wheel is settled first, so that a poll which follows the reply sees what the call did. */
static void reply(const struct call *call, int result, const void *payload, size_t size)
{
	wheel_settle(call->wheel);
	connection_reply(call->connection, result, 0, payload, result < 0 ? 0 : size);
}

static uint32_t flags_of(const struct call *call)
{
	switch (call->command) {
	case TICKWHEEL_IOC_JOB_PUT:
		return ((struct tickwheel_job_put *)call->arg)->flags;
	case TICKWHEEL_IOC_JOB_RESTORE:
		return ((struct tickwheel_job_restore *)call->arg)->flags;
	case TICKWHEEL_IOC_JOB_CANCEL:
		return ((struct tickwheel_job_name *)call->arg)->flags;
	case TICKWHEEL_IOC_JOB_PAUSE:
		return ((struct tickwheel_job_pause *)call->arg)->flags;
	default:
		return ((struct tickwheel_job_move *)call->arg)->flags;
	}
}

static void serve_change(const struct call *call)
{
	bool stops_work = call->command == TICKWHEEL_IOC_JOB_CANCEL ||
			  call->command == TICKWHEEL_IOC_JOB_PAUSE;
	int ret = stops_work ? 0 : feed_admit();

	if (!ret && wheel_is_removed(call->wheel))
		ret = -EIDRM;
	ret = ret ?: wheel_call(call->wheel, call->command, call->arg);
	wheel_settle(call->wheel);
	if (!wheel_result_needs_disk(ret))
		connection_reply(call->connection, ret, 0, NULL, 0);
	else if (flags_of(call) & TICKWHEEL_NO_SYNC)
		connection_reply(call->connection, ret, TWL_REPLY_UNSYNCED, NULL, 0);
	else
		feed_reply_when_written(call->connection, ret);
}

static void serve_sync(const struct call *call)
{
	feed_reply_when_written(call->connection, 0);
}

/* A take whose reply cannot be sent must not cost the job an attempt. */
static void give_back(struct connection *connection)
{
	struct tickwheel_job_end end = {
		.token = connection->token,
		.when_ns = connection->deadline_ns,
		.flags = TICKWHEEL_ABSOLUTE | TICKWHEEL_SNOOZE,
	};

	connection->token = 0;
	wheel_call(connection->client->wheel, TICKWHEEL_IOC_JOB_END, &end);
}

/* A worker that is dying may be sent a job that it never reads. That must not use an attempt. */
void request_take_back(struct connection *connection)
{
	if (!connection->token || !connection_has_unread_reply(connection))
		return;
	give_back(connection);
	wheel_settle(connection->client->wheel);
}

bool request_try_take(struct connection *connection)
{
	struct wheel *wheel = connection->client->wheel;
	static struct tickwheel_job job, packed;
	bool is_sent;

	if (wheel_is_removed(wheel)) {
		connection_reply(connection, -EIDRM, 0, NULL, 0);
		return true;
	}
	if (wheel_take(wheel, client_worker(connection->client), connection->lease_ns, &job) <= 0)
		return false;
	is_sent = connection_reply(connection, 1, 0, &packed, twl_wire_pack_job(&packed, &job));
	connection->token = job.token;
	connection->deadline_ns = job.deadline_ns;
	if (!is_sent)
		give_back(connection);
	return true;
}

static void serve_take(const struct call *call)
{
	const struct tickwheel_job_take *take = call->arg;
	struct connection *connection = call->connection;

	connection->lease_ns = take->lease_ns;
	if (take->flags & TICKWHEEL_UNTIL_CLOSE)
		connection->client->until_close = true;
	if (request_try_take(connection)) {
		wheel_settle(call->wheel);
	} else if (take->wait.timeout_ns) {
		connection->state = TAKING;
		list_append(&call->wheel->takers, &connection->in_queue);
		wheel_settle(call->wheel);
	} else {
		reply(call, 0, NULL, 0);
	}
}

static void serve_run(const struct call *call)
{
	struct client *client = call->connection->client;

	reply(call, client_call_on_run(client, call->command, call->arg), NULL, 0);
}

static void serve_get(const struct call *call)
{
	static struct tickwheel_job job, packed;
	int ret;

	((struct tickwheel_job_name *)call->arg)->job = (uintptr_t)&job;
	ret = wheel_call(call->wheel, call->command, call->arg);
	reply(call, ret, &packed, ret ? 0 : twl_wire_pack_job(&packed, &job));
}

static void serve_failure(const struct call *call)
{
	struct tickwheel_job_failure failure;
	int ret;

	((struct tickwheel_job_name *)call->arg)->job = (uintptr_t)&failure;
	ret = wheel_call(call->wheel, call->command, call->arg);
	reply(call, ret, &failure, ret > 0 ? sizeof(failure) : 0);
}

/* Lists some jobs. If the client has room, they do not end between the two jobs of a name. */
static int list_jobs(struct wheel *wheel, struct tickwheel_list *list, struct tickwheel_job *jobs)
{
	uint32_t room = MIN(list->count, TWL_LIST_MAX);
	uint64_t start = list->cursor;
	int count;

	list->timers = (uintptr_t)jobs;
	for (list->count = MIN(room, TWL_LIST_MAX - 3);; list->count++) {
		list->cursor = start;
		count = wheel_call(wheel, TICKWHEEL_IOC_JOB_LIST, list);
		if (count <= 0 || list->count == room ||
		    !(jobs[count - 1].flags & (TICKWHEEL_JOB_BLOCKED | TICKWHEEL_JOB_NEWER)))
			return count;
	}
}

static void serve_list(const struct call *call)
{
	static struct tickwheel_job jobs[TWL_LIST_MAX];
	static char payload[TWL_REPLY_MAX];
	struct tickwheel_list *list = call->arg;
	uint64_t mark = server_number() & CURSOR_MARK;
	size_t size = sizeof(list->cursor);
	int count = wheel_is_removed(call->wheel) ? -EIDRM : 0;

	if (!count && list->cursor && (list->cursor & CURSOR_MARK) != mark)
		count = -ECONNRESET;
	list->cursor &= ~CURSOR_MARK;
	count = count ?: list_jobs(call->wheel, list, jobs);
	list->cursor |= mark;
	memcpy(payload, &list->cursor, sizeof(list->cursor));
	for (int i = 0; i < count; i++)
		size += twl_wire_pack_job(payload + size, &jobs[i]);
	reply(call, count, payload, size);
}

static void serve_info(const struct call *call)
{
	struct tickwheel_info info;

	wheel_get_info(call->wheel, &info);
	reply(call, 0, &info, sizeof(info));
}

static void serve_job_info(const struct call *call)
{
	struct tickwheel_job_info info;

	reply(call, wheel_call(call->wheel, call->command, &info), &info, sizeof(info));
}

static void serve_journal_info(const struct call *call)
{
	struct tickwheel_journal_info info;

	feed_get_info(&info);
	reply(call, 0, &info, sizeof(info));
}

static void serve_plainly(const struct call *call)
{
	reply(call, wheel_call(call->wheel, call->command, call->arg), NULL, 0);
}

/* The rights are those of "Wheel files" in <linux/tickwheel.h>. */
static const struct handler {
	unsigned int command;
	unsigned int needs;
	void (*serve)(const struct call *call);
} handlers[] = {
	{ TICKWHEEL_IOC_JOB_PUT,	MAY_WRITE,	serve_change },
	{ TICKWHEEL_IOC_JOB_TAKE,	MAY_ALL,	serve_take },
	{ TICKWHEEL_IOC_JOB_DONE,	MAY_ALL,	serve_run },
	{ TICKWHEEL_IOC_JOB_END,	MAY_ALL,	serve_run },
	{ TICKWHEEL_IOC_JOB_RETRY,	MAY_ALL,	serve_run },
	{ TICKWHEEL_IOC_JOB_RENEW,	MAY_ALL,	serve_run },
	{ TICKWHEEL_IOC_JOB_CANCEL,	MAY_WRITE,	serve_change },
	{ TICKWHEEL_IOC_JOB_MOVE,	MAY_WRITE,	serve_change },
	{ TICKWHEEL_IOC_JOB_RERUN,	MAY_ALL,	serve_change },
	{ TICKWHEEL_IOC_JOB_RESTORE,	MAY_WRITE,	serve_change },
	{ TICKWHEEL_IOC_JOB_PLAN,	MAY_ALL,	serve_run },
	{ TICKWHEEL_IOC_JOB_PAUSE,	MAY_ALL,	serve_change },
	{ TICKWHEEL_IOC_JOB_GET,	MAY_READ,	serve_get },
	{ TICKWHEEL_IOC_JOB_FAILURE,	MAY_READ,	serve_failure },
	{ TICKWHEEL_IOC_JOB_LIST,	MAY_READ,	serve_list },
	{ TICKWHEEL_IOC_JOB_INFO,	0,		serve_job_info },
	{ TICKWHEEL_IOC_JOURNAL_INFO,	0,		serve_journal_info },
	{ TICKWHEEL_IOC_INFO,		0,		serve_info },
	{ TICKWHEEL_IOC_ADVANCE,	MAY_ALL,	serve_plainly },
	{ TICKWHEEL_IOC_TRIM,		MAY_ALL,	serve_plainly },
	{ TWL_SYNC,			0,		serve_sync },
};

void request_serve(struct connection *connection, union twl_request *request, size_t size)
{
	struct wheel *wheel = connection->client->wheel;
	struct call call = { connection, wheel, request->command, request->arg };
	const struct handler *handler = handlers;

	while (handler < handlers + ARRAY_SIZE(handlers) && handler->command != call.command)
		handler++;
	if (handler == handlers + ARRAY_SIZE(handlers))
		reply(&call, -EOPNOTSUPP, NULL, 0);
	else if (!twl_wire_unpack(request, size))
		connection_drop(connection);
	else if (handler->needs & ~connection->client->rights)
		reply(&call, -EBADF, NULL, 0);
	else
		handler->serve(&call);
}
