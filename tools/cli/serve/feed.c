// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the journal's writer the commands of <linux/tickwheel_feed.h>, over the server's wheels,
 * and holds replies back until their changes are on the disk.
 *
 * The writer keeps the server's lock from a round's first read to its last. So a round is a
 * snapshot, and no caller has to be held back for its sake, as one has in the module.
 */
#include <poll.h>
#include <sys/eventfd.h>

#include "jobs/local.h"
#include "journal/writer.h"
#include "serve/server.h"
#include "time/clock.h"
#include "util/fail.h"

#define NEVER_WAKE	UINT_MAX

static struct {
	struct feed feed;
	struct writer writer;
	pthread_t thread;
	int stop_fd;

	struct list dirty, unread, unwritten;	/* These are lists of wheels. */
	struct list next_callers, round_callers;
	unsigned int callers;	/* This many have waited for the next round. */
	unsigned int expected;
	unsigned int wake_at;	/* The writer awaits this many callers; with 0, any change. */
	bool in_round, is_reading, failed, sent_files;
	struct wheel *copying;
	uint32_t copy_id;
	uint64_t names, bytes, dirty_since, round_since;
	struct tickwheel_journal_info info;
} journal;

static struct tw_jobs *jobs_of(const struct wheel *wheel)
{
	return &twl_local_jobs_of(wheel->handle)->jobs;
}

static void mark_dirty(struct wheel *wheel)
{
	if (list_is_empty(&journal.dirty))
		journal.dirty_since = clock_read(CLOCK_MONOTONIC);
	if (list_is_empty(&wheel->in_dirty))
		list_append(&journal.dirty, &wheel->in_dirty);
}

static void notify(struct tw_jobs *jobs)
{
	mark_dirty(((struct twl_local_jobs *)jobs)->host);
}

void feed_file_changed(struct wheel *wheel)
{
	wheel->file_changed = true;
	mark_dirty(wheel);
}

/* The feed holds the wheel until the writer has its removal on the disk. */
void feed_add(struct wheel *wheel)
{
	jobs_of(wheel_hold(wheel))->feed.notify = notify;
	feed_file_changed(wheel);
}

static void copy_next_wheel(const struct list *after)
{
	journal.copying = NULL;
	if (after->next != &server_wheels)
		journal.copying = OWNER(after->next, struct wheel, in_server);
	journal.copy_id = 0;
}

static void forget(struct wheel *wheel)
{
	list_remove(&wheel->in_dirty);
	wheel_release(wheel);
}

void feed_remove(struct wheel *wheel)
{
	if (journal.copying == wheel)
		copy_next_wheel(&wheel->in_server);
	journal.names -= wheel->names;
	journal.bytes -= wheel->bytes;
	if (wheel->is_known)
		mark_dirty(wheel);
	else
		forget(wheel);
}

int feed_admit(void)
{
	return journal.info.error ? -EIO : 0;
}

void feed_reply_when_written(struct connection *connection, int result)
{
	bool is_dirty = !list_is_empty(&journal.dirty);

	if (journal.failed || (!is_dirty && !journal.in_round)) {
		connection_reply(connection, journal.failed ? -EREMOTEIO : result, 0, NULL, 0);
		return;
	}
	connection->state = SYNCING;
	connection->result = result;
	list_append(is_dirty ? &journal.next_callers : &journal.round_callers,
		    &connection->in_queue);
	journal.callers += is_dirty;
}

bool feed_needs_writer(void)
{
	if (journal.callers < journal.wake_at ||
	    (!journal.callers && list_is_empty(&journal.dirty)))
		return false;
	journal.wake_at = NEVER_WAKE;
	return true;
}

void feed_wake_writer(void)
{
	eventfd_write(journal.feed.fd, 1);
}

void feed_get_info(struct tickwheel_journal_info *info)
{
	*info = journal.info;
	info->flags = TICKWHEEL_JOURNAL_SERVED;
	info->state = info->error ? TICKWHEEL_JOURNAL_FAILING : TICKWHEEL_JOURNAL_OK;
	if (journal.in_round || !list_is_empty(&journal.dirty))
		info->lag_ns = clock_read(CLOCK_MONOTONIC) -
			       (journal.in_round ? journal.round_since : journal.dirty_since);
}

/* Wait for up to @ns, without the lock, for the next round to have @count callers. */
static void await_callers(unsigned int count, uint64_t ns)
{
	struct timespec timeout = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	struct pollfd woken = { .fd = journal.feed.fd, .events = POLLIN };
	eventfd_t wakes;

	if (!ns || journal.callers >= count)
		return;
	journal.wake_at = count;
	server_unlock();
	if (ppoll(&woken, 1, &timeout, NULL) > 0)
		eventfd_read(journal.feed.fd, &wakes);
	server_lock();
	journal.wake_at = NEVER_WAKE;
}

static void gather(const struct tickwheel_feed_read *read)
{
	uint64_t age = clock_read(CLOCK_MONOTONIC) - journal.dirty_since;

	if (!list_is_empty(&journal.dirty) && age < read->delay_ns)
		await_callers(1, read->delay_ns - age);
	if (journal.callers)
		await_callers(journal.expected, read->linger_ns);
}

static void queue_copy(const struct tickwheel_feed_read *read)
{
	u64 budget = read->copy_bytes;

	if (read->flags & TICKWHEEL_FEED_COPY) {
		LIST_EACH(struct wheel, wheel, &server_wheels, in_server)
			feed_file_changed(wheel);
		copy_next_wheel(&server_wheels);
	}
	while (journal.copying && budget)
		if (!tw_feed_copy(jobs_of(journal.copying), &journal.copy_id, &budget))
			copy_next_wheel(&journal.copying->in_server);
}

static void cut(const struct tickwheel_feed_read *read)
{
	queue_copy(read);
	journal.in_round = true;
	journal.sent_files = false;
	journal.wake_at = NEVER_WAKE;
	journal.round_since = list_is_empty(&journal.dirty) ? (u64)clock_read(CLOCK_MONOTONIC) :
							      journal.dirty_since;
	LIST_EACH(struct wheel, wheel, &journal.dirty, in_dirty) {
		list_remove(&wheel->in_dirty);
		list_append(&journal.unread, &wheel->in_round);
		wheel->is_known = true;
		wheel->has_begun = false;
	}
	LIST_EACH(struct connection, caller, &journal.next_callers, in_queue)
		list_append(&journal.round_callers, &caller->in_queue);
	journal.expected = journal.callers;
	journal.callers = 0;
}

/* Begins to read a wheel. Returns the size of its own change, or 0 if it has none. */
static u32 begin_wheel(struct wheel *wheel, struct tickwheel_wheel_change *to)
{
	struct tw_jobs *jobs = jobs_of(wheel);

	wheel->has_begun = true;
	journal.names += jobs->wheel.live - wheel->names;
	journal.bytes += jobs->bytes - wheel->bytes;
	wheel->names = jobs->wheel.live;
	wheel->bytes = jobs->bytes;
	wheel->file_sent = tw_feed_begin_round(jobs) || wheel->file_changed;
	journal.sent_files |= wheel->file_changed;
	wheel->file_changed = false;
	if (!wheel->file_sent)
		return 0;
	tw_change_of_wheel(jobs, to);
	to->identity[IDENTITY_DIRECTORY] = directory_identity();
	to->identity[IDENTITY_INODE] = wheel->status.inode;
	to->identity[IDENTITY_BORN] = wheel->status.born_ns;
	to->uid = wheel->status.uid;
	to->gid = wheel->status.gid;
	to->mode = wheel->status.mode & 07777;
	memcpy(to->name, wheel->name, sizeof(to->name));
	return sizeof(*to);
}

/* Stores up to @room bytes of the wheel's changes. Returns true if it has more. */
static bool read_wheel(struct wheel *wheel, void *to, u32 room, u32 *size)
{
	unsigned int clock = jobs_of(wheel)->wheel.flags & CLOCK_FLAGS;

	if (wheel_is_removed(wheel)) {
		*size = sizeof(struct tickwheel_change);
		*(struct tickwheel_change *)to = (struct tickwheel_change){
			*size, TICKWHEEL_CHANGE_WHEEL_GONE, jobs_of(wheel)->wheel.label->serial,
		};
		wheel->removal_sent = true;
		return false;
	}
	*size = wheel->has_begun ? 0 : begin_wheel(wheel, to);
	return *size || tw_feed_read(jobs_of(wheel), to, room,
				     clock == TICKWHEEL_CLOCK_MANUAL ? 0 : clock_epoch(clock),
				     size);
}

static int feed_read(struct feed *feed, struct tickwheel_feed_read *read)
{
	char *buffer = (char *)(uintptr_t)read->buffer;
	u32 done = 0, size;
	eventfd_t wakes;

	if (!journal.is_reading) {
		eventfd_read(feed->fd, &wakes);
		server_lock();
		gather(read);
		cut(read);
	}
	for (; !list_is_empty(&journal.unread) && read->size - done >= TICKWHEEL_CHANGE_MAX;
	     done += size) {
		struct wheel *wheel = OWNER(journal.unread.next, struct wheel, in_round);

		if (!read_wheel(wheel, buffer + done, read->size - done, &size))
			list_append(&journal.unwritten, &wheel->in_round);
	}
	read->names = journal.names;
	read->bytes = journal.bytes;
	read->result = 0;
	journal.is_reading = !list_is_empty(&journal.unread);
	if (journal.is_reading)
		return done;
	read->result = TICKWHEEL_FEED_END | (journal.copying ? 0 : TICKWHEEL_FEED_COPIED);
	server_unlock();
	return done;
}

static void finish_wheel(struct wheel *wheel, bool written)
{
	list_remove(&wheel->in_round);
	if (written && wheel->removal_sent) {
		forget(wheel);
	} else if (written) {
		while (tw_feed_acknowledge(jobs_of(wheel)))
			;
	} else {
		while (tw_feed_rewind(jobs_of(wheel)))
			;
		wheel->file_changed |= wheel->file_sent;
		wheel->removal_sent = false;
		mark_dirty(wheel);
		journal.dirty_since = journal.round_since;
	}
}

static void answer(struct list *callers, bool written)
{
	LIST_EACH(struct connection, caller, callers, in_queue)
		connection_reply(caller, written ? caller->result : -EREMOTEIO, 0, NULL, 0);
}

static int feed_acknowledge(struct feed *feed __always_unused, struct tickwheel_feed_ack *ack)
{
	bool written = ack->flags & TICKWHEEL_FEED_WRITTEN, needs_writer;

	server_lock();
	journal.in_round = false;
	journal.failed = !written;
	journal.info.error = ack->error;
	journal.info.store_bytes = ack->store_bytes;
	journal.info.commits += written && !list_is_empty(&journal.unwritten);
	LIST_EACH(struct wheel, wheel, &journal.unwritten, in_round)
		finish_wheel(wheel, written);
	answer(&journal.round_callers, written);
	if (!written)
		answer(&journal.next_callers, false);
	journal.expected += journal.callers;
	journal.wake_at = 0;
	needs_writer = feed_needs_writer();
	server_unlock();
	if (needs_writer)
		feed_wake_writer();
	return 0;
}

/* A wheel whose new file was lost in a power cut would seem to have been removed. */
static int feed_prepare(struct feed *feed __always_unused)
{
	return journal.sent_files && fsync(directory_fd()) && errno != EINVAL ? -errno : 0;
}

static int new_event(void)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	return must(fd < 0 ? -errno : fd, "make an eventfd");
}

void feed_init(void)
{
	journal.feed = (struct feed){
		.read = feed_read,
		.prepare = feed_prepare,
		.acknowledge = feed_acknowledge,
		.fd = new_event(),
		.dies_with_writer = true,
	};
	journal.stop_fd = new_event();
	list_init(&journal.dirty);
	list_init(&journal.unread);
	list_init(&journal.unwritten);
	list_init(&journal.next_callers);
	list_init(&journal.round_callers);
}

static void *run_writer(void *unused __always_unused)
{
	return writer_run(&journal.writer, journal.stop_fd) ? &journal : NULL;
}

void feed_start_writer(struct store *store)
{
	writer_start(&journal.writer, &journal.feed, store, false);
	must(-pthread_create(&journal.thread, NULL, run_writer, NULL), "start the writer");
}

bool feed_stop_writer(void)
{
	void *succeeded;

	eventfd_write(journal.stop_fd, 1);
	pthread_join(journal.thread, &succeeded);
	return succeeded;
}
