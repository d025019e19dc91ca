// SPDX-License-Identifier: MIT
/* Makes a call on a served wheel, and decides what it returns if the server is away or dies. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "served/served.h"

/* A call waits this long for a server, as it would for a journal's writer. */
#define PATIENCE_NS	(10 * NSEC_PER_SEC)

enum nature {
	READS,		/* It changes nothing, so it can be sent again. */
	CHANGES,	/* Only the caller can decide to repeat it. */
	NEEDS_RUN,	/* It is about a run, and no run outlives its server. */
	NEVER_WAITS,	/* It has an answer of its own when there is no server. */
};

static enum nature nature_of(unsigned int command)
{
	switch (command) {
	case TICKWHEEL_IOC_JOB_PUT:
	case TICKWHEEL_IOC_JOB_RESTORE:
	case TICKWHEEL_IOC_JOB_CANCEL:
	case TICKWHEEL_IOC_JOB_MOVE:
	case TICKWHEEL_IOC_JOB_RERUN:
	case TICKWHEEL_IOC_JOB_PAUSE:
	case TICKWHEEL_IOC_ADVANCE:
		return CHANGES;
	case TICKWHEEL_IOC_JOB_DONE:
	case TICKWHEEL_IOC_JOB_END:
	case TICKWHEEL_IOC_JOB_RETRY:
	case TICKWHEEL_IOC_JOB_RENEW:
	case TICKWHEEL_IOC_JOB_PLAN:
		return NEEDS_RUN;
	case TICKWHEEL_IOC_JOB_TAKE:
	case TICKWHEEL_IOC_JOURNAL_INFO:
	case TWL_SYNC:
		return NEVER_WAITS;
	default:
		return READS;
	}
}

struct call {
	union twl_request request;
	size_t size;
	struct twl_reply reply;
	void *payload;
	size_t room;
};

/* Returns the size of the reply's payload, or a negative errno. */
static int try_call(struct tickwheel *tw, struct call *call)
{
	struct twl_connection *connection;
	int ret = twl_connection_borrow(tw, &connection);

	if (ret)
		return ret;
	ret = twl_connection_send(tw, connection, &call->request, call->size) ?:
	      twl_connection_receive(tw, connection, &call->reply, call->payload, call->room);
	twl_connection_return(tw, connection);
	return ret;
}

/* Returns the size of the reply's payload, -ENOTCONN, TWL_REPLY_LOST or another negative errno. */
static int make_call(struct tickwheel *tw, struct call *call, unsigned int command, const void *arg)
{
	enum nature nature = nature_of(command);
	uint64_t patience = nature == READS || nature == CHANGES ? PATIENCE_NS : 0;
	int state, ret = twl_wire_pack(&call->request, command, arg);

	if (ret < 0)
		return ret;
	call->size = ret;
	state = twl_cancel_off();
	while ((ret = try_call(tw, call)) < 0) {
		if (ret == TWL_NOT_DONE)
			continue;
		if (!patience || (ret != -ENOTCONN && (ret != TWL_REPLY_LOST || nature != READS)))
			break;
		twl_served_pause(TWL_RECONNECT_NS);
		patience -= TWL_RECONNECT_NS;
	}
	twl_watch_update(tw, ret < 0 ? NULL : &call->reply);
	twl_cancel_restore(state);
	return ret;
}

/*
 * A change that did not wait for the disk dies with a server that crashes, so the next sync must
 * not report success. The process counts such changes, and remembers which server had them.
 */
static void note_server(struct twl_served_process *process, uint64_t server)
{
	if (server == process->server)
		return;
	if (process->server != process->stopped_server)
		process->lost_changes = process->changes;
	process->server = server;
}

static void note_unsynced_change(struct tickwheel *tw, uint64_t server)
{
	struct twl_served_process *process = &tw->process->served;

	pthread_mutex_lock(&process->lock);
	note_server(process, server);
	process->changes++;
	pthread_mutex_unlock(&process->lock);
}

static int served_sync(struct tickwheel *tw)
{
	struct twl_served_process *process = &tw->process->served;
	uint64_t covered, reported;
	struct call call;
	int ret;

	pthread_mutex_lock(&process->lock);
	covered = process->changes;
	reported = process->reported_changes;
	pthread_mutex_unlock(&process->lock);

	call.payload = NULL;
	call.room = 0;
	ret = make_call(tw, &call, TWL_SYNC, NULL);
	if (ret == -ENOTCONN || ret == TWL_REPLY_LOST)
		call.reply = (struct twl_reply) {};
	else if (ret < 0 || call.reply.result)
		return ret < 0 ? ret : call.reply.result;

	pthread_mutex_lock(&process->lock);
	note_server(process, call.reply.server);
	ret = process->lost_changes > reported && covered > reported ? TWL_REPLY_LOST : 0;
	if (covered > process->reported_changes)
		process->reported_changes = covered;
	pthread_mutex_unlock(&process->lock);
	return ret;
}

/* Stores the jobs of one reply, and returns how many, or a negative errno. */
static int list_some(struct tickwheel *tw, struct call *call, struct tickwheel_list *list)
{
	struct tickwheel_job *jobs = (void *)(uintptr_t)list->timers;
	int size = make_call(tw, call, TICKWHEEL_IOC_JOB_LIST, list);
	size_t at = sizeof(list->cursor);

	if (size < 0 || call->reply.result < 0)
		return size < 0 ? size : call->reply.result;
	if ((size_t)size < at || (uint32_t)call->reply.result > list->count)
		return -EPROTO;
	for (int i = 0; i < call->reply.result; i++) {
		size_t used = twl_wire_unpack_job(&jobs[i], (char *)call->payload + at, size - at);

		if (!used)
			return -EPROTO;
		at += used;
	}
	memcpy(&list->cursor, call->payload, sizeof(list->cursor));
	return call->reply.result;
}

static int list_jobs(struct tickwheel *tw, struct call *call, struct tickwheel_list *list)
{
	struct tickwheel_list rest = *list;
	int count;

	call->room = TWL_REPLY_MAX;
	call->payload = malloc(call->room);
	if (!call->payload)
		return -ENOMEM;
	while ((count = list_some(tw, call, &rest)) > 0) {
		rest.timers += count * sizeof(struct tickwheel_job);
		rest.count -= count;
		if (!rest.count)
			break;
	}
	free(call->payload);
	if (count < 0)
		return count;
	list->cursor = rest.cursor;
	return list->count - rest.count;
}

/* Returns where the call's one job goes, or NULL if it has none. */
static struct tickwheel_job *job_of(unsigned int command, void *arg)
{
	if (command == TICKWHEEL_IOC_JOB_TAKE)
		return (void *)(uintptr_t)((struct tickwheel_job_take *)arg)->job;
	if (command == TICKWHEEL_IOC_JOB_GET)
		return (void *)(uintptr_t)((struct tickwheel_job_name *)arg)->job;
	return NULL;
}

static int result_without_server(unsigned int command, void *arg, int err)
{
	if (err != -ENOTCONN && err != TWL_REPLY_LOST)
		return err;
	if (command == TICKWHEEL_IOC_JOURNAL_INFO)
		*(struct tickwheel_journal_info *)arg = (struct tickwheel_journal_info) {
			.state = TICKWHEEL_JOURNAL_NO_WRITER,
			.flags = TICKWHEEL_JOURNAL_SERVED,
		};
	if (nature_of(command) == NEVER_WAITS)
		return 0;
	return nature_of(command) == NEEDS_RUN ? -ESTALE : err;
}

static int served_call(struct tickwheel *tw, unsigned long request, void *arg)
{
	unsigned int command = request;
	struct tickwheel_job *job = job_of(command, arg), packed;
	struct call call;
	int size;

	if (command == TICKWHEEL_IOC_JOB_LIST)
		return list_jobs(tw, &call, arg);
	call.payload = job ? &packed : arg;
	call.room = job ? sizeof(packed) : _IOC_DIR(command) == _IOC_READ ? _IOC_SIZE(command) : 0;
	if (command == TICKWHEEL_IOC_JOB_FAILURE) {
		call.payload = (void *)(uintptr_t)((struct tickwheel_job_name *)arg)->job;
		call.room = sizeof(struct tickwheel_job_failure);
	}

	size = make_call(tw, &call, command, arg);
	if (size < 0)
		return result_without_server(command, arg, size);
	if (job && size && !twl_wire_unpack_job(job, &packed, size))
		return -EPROTO;
	if (call.reply.flags & TWL_REPLY_UNSYNCED)
		note_unsynced_change(tw, call.reply.server);
	return call.reply.result;
}

static int served_read(struct tickwheel *tw, void *records, size_t count, size_t size)
{
	(void)tw;
	(void)records;
	(void)count;
	(void)size;
	return -EOPNOTSUPP;
}

static void served_release(struct tickwheel *tw)
{
	int state = twl_cancel_off();

	twl_watch_close(tw);
	twl_connections_close(tw);
	free(tw->served);
	twl_cancel_restore(state);
}

const struct twl_backend twl_served_backend = {
	.call = served_call,
	.read = served_read,
	.sync = served_sync,
	.release = served_release,
};
