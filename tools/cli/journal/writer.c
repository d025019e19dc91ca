// SPDX-License-Identifier: GPL-2.0
/*
 * Decides when to read a round, what to copy along with it, and what to do about a bad disk.
 *
 * The log is compacted by a copy: the feed offers every job again, a step with each round, and
 * once that is finished the files from before it are deleted. A rewrite is a copy in a single
 * commit. Each mount begins with one, so no record has to mean anything to another mount.
 */
#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "journal/import.h"
#include "journal/writer.h"
#include "time/clock.h"
#include "time/duration.h"
#include "util/fail.h"
#include "util/memory.h"

#define KIB		1024

/* Puts are held until a round has been read, so even a flood's round should fit in one read. */
#define READ_SIZE	(4096 * KIB)

/* Changes that nobody waits for gather for this long. The promise is 100 ms. */
#define DELAY_NS	(50 * NS_PER_MS)

/* Waiting for more callers may add half of a sync's time to a round, and at most this. */
#define MOST_LINGER_NS	(2 * NS_PER_MS)

/*
 * A step of a copy has this many bytes, or a multiple of the last step's changes if that is more.
 * The round before the first step does not count, since its changes may have gathered for long.
 */
#define COPY_STEP	(256 * KIB)
#define COPY_PACE	3

/*
 * A step is read in smaller parts, so that puts are held for most of a large one. Otherwise each
 * step would let in more changes than the last, and the steps would grow.
 */
#define COPY_READ_SIZE	(512 * KIB)

/* A log is compacted when it is this much larger than 1.4 times its live records. */
#define SLACK		(12288 * KIB)
#define FILE_WEIGHT	(128 * KIB)

/* The rules for a disk that is nearly full have margins of about this size. */
#define SPARE_ROOM	(2048 * KIB)

#define FIRST_OVERHEAD	24
#define RETRY_MS	1000

static_assert(sizeof(struct writer_note) <= TICKWHEEL_FEED_NOTE_SIZE, "the note must fit");

enum round_kind { PLAIN, BEGINS_COPY, REWRITES };

struct round {
	enum round_kind kind;
	bool has_begun;		/* A commit has been begun for it. */
	uint64_t file;		/* That is in the file with this number. */
	uint64_t named_wheel;	/* The last name that was written is of this wheel. */
	uint64_t wheel_bytes;	/* The wheels' own records have taken this many. */
	bool has_other_clocks;
};

static uint64_t live_bytes(const struct writer *writer)
{
	return writer->text_bytes + writer->names * writer->note.overhead +
	       writer->note.wheel_bytes;
}

static bool has_garbage(const struct writer *writer)
{
	const struct store *store = writer->store;

	return store->count && store->files[0].number < writer->appender.committed.first_file;
}

static bool has_room_for_copy(const struct writer *writer)
{
	return store_room(writer->store) >= live_bytes(writer) + SPARE_ROOM / 2;
}

/* So few jobs are left that they fit in the room which the appender keeps in reserve. */
static bool is_nearly_empty(const struct writer *writer)
{
	return writer->has_counts && live_bytes(writer) < SPARE_ROOM / 4;
}

/* A full disk is worth a compaction for a small gain, and many small files are worth one too. */
static bool needs_compaction(const struct writer *writer)
{
	uint64_t live = live_bytes(writer), size = writer->store->bytes;

	if (!writer->has_counts || writer->note.copy_file || has_garbage(writer))
		return false;
	if (writer->error == ENOSPC && size < live * 5 / 4 + SPARE_ROOM)
		return false;
	if (writer->error != ENOSPC &&
	    size + writer->store->count * FILE_WEIGHT < live * 7 / 5 + SLACK)
		return false;
	return has_room_for_copy(writer);
}

/*
 * Times on a clock that counts from boot are stored as dates. When the date is set, or the machine
 * has slept, those jobs must be written again, or the next boot would run them at the wrong time.
 */
static bool dates_are_stale(const struct writer *writer)
{
	return writer->note.has_other_clocks && writer->note.epoch != clock_epoch(0) &&
	       writer->has_counts && has_room_for_copy(writer);
}

static enum round_kind choose_round(const struct writer *writer)
{
	if (!writer->appender.committed.size)
		return REWRITES;
	/* The removals that wait to be written may need more room than the jobs that are left. */
	if (writer->failed && writer->error == ENOSPC && is_nearly_empty(writer))
		return REWRITES;
	return dates_are_stale(writer) || needs_compaction(writer) ? BEGINS_COPY : PLAIN;
}

static void begin_commit(struct writer *writer, struct round *round)
{
	bool rewrites = round->kind == REWRITES;

	if (round->has_begun)
		return;
	round->has_begun = true;
	round->file = append_begin(&writer->appender, round->kind != PLAIN,
				   rewrites && is_nearly_empty(writer));
	/* A rewrite that cannot fit must not fill the disk at each try. Reading it still counts. */
	if (rewrites && writer->has_counts && !is_nearly_empty(writer) &&
	    !has_room_for_copy(writer))
		append_fail(&writer->appender, -ENOSPC);
}

static void write_change(struct writer *writer, struct round *round, const union change *change)
{
	const struct tickwheel_name_change *name = &change->name;
	size_t size;

	if (round->kind == REWRITES && change->head.type == TICKWHEEL_CHANGE_NAME_GONE &&
	    change->head.wheel != round->named_wheel)
		return;
	begin_commit(writer, round);
	size = append_change(&writer->appender, &change->head);

	if (change->head.type == TICKWHEEL_CHANGE_NAME) {
		round->named_wheel = change->head.wheel;
		writer->copied_names++;
		writer->copied_overhead += size - name->name_size - name->data_size -
					   name->older_data_size - name->reason_size;
	} else if (change->head.type == TICKWHEEL_CHANGE_WHEEL) {
		/* All the wheel's jobs depend on this record, so it has a spare. */
		round->wheel_bytes += size + append_change(&writer->appender, &change->head);
		if (!(change->wheel.setup.flags & CLOCK_FLAGS & ~TICKWHEEL_CLOCK_BOOTTIME))
			round->has_other_clocks = true;
	}
}

/* Reads the round into a commit. Returns its TICKWHEEL_FEED_END and _COPIED. */
static uint32_t read_round(struct writer *writer, struct round *round, bool patient)
{
	struct tickwheel_feed_read read = {
		.buffer = (uintptr_t)writer->buffer,
		.size = READ_SIZE,
		.flags = round->kind == PLAIN ? 0 : TICKWHEEL_FEED_COPY,
		.delay_ns = patient ? DELAY_NS : 0,
		.linger_ns = MIN(writer->sync_ns / 2, MOST_LINGER_NS),
	};
	uint64_t total = 0;

	if (round->kind == REWRITES)
		read.copy_bytes = UINT64_MAX;
	else if (round->kind == BEGINS_COPY)
		read.copy_bytes = COPY_STEP;
	else if (writer->note.copy_file)
		read.copy_bytes = MAX(COPY_STEP, COPY_PACE * writer->change_bytes);
	if (read.copy_bytes && round->kind != REWRITES)
		read.size = COPY_READ_SIZE;
	do {
		int size = must(writer->feed->read(writer->feed, &read), "read the changes");

		for (int at = 0; at < size;) {
			const union change *change = writer->buffer + at;

			write_change(writer, round, change);
			at += change->head.size;
		}
		total += size;
	} while (!(read.result & TICKWHEEL_FEED_END));

	writer->has_counts = true;
	writer->names = read.names;
	writer->text_bytes = read.bytes;
	writer->change_bytes = total - MIN(total, read.copy_bytes);
	return read.result;
}

/* Returns 0 once the round is on the disk, or a negative errno. */
static int write_round(struct writer *writer, bool patient, bool must_commit)
{
	struct round round = { .kind = choose_round(writer) };
	uint64_t first_file = writer->appender.committed.first_file, began;
	struct writer_note note = writer->note;
	bool copied;
	int err;

	if (round.kind != PLAIN || !note.has_other_clocks)
		note.epoch = clock_epoch(0);
	if (round.kind != PLAIN) {
		note.has_other_clocks = false;
		writer->copied_names = 0;
		writer->copied_overhead = 0;
	}
	copied = read_round(writer, &round, patient) & TICKWHEEL_FEED_COPIED;
	if (must_commit || round.kind != PLAIN || (note.copy_file && copied))
		begin_commit(writer, &round);
	if (!round.has_begun)
		return 0;

	note.has_other_clocks |= round.has_other_clocks;
	if (round.kind != PLAIN) {
		note.copy_file = round.file;
		note.wheel_bytes = MIN(round.wheel_bytes, UINT32_MAX);
	}
	if (note.copy_file && copied) {
		first_file = note.copy_file;
		note.copy_file = 0;
		if (writer->copied_names)
			note.overhead = howmany(writer->copied_overhead, writer->copied_names);
	}
	if (writer->feed->prepare)
		append_fail(&writer->appender, writer->feed->prepare(writer->feed));
	began = clock_read(CLOCK_MONOTONIC);
	err = append_commit(&writer->appender, first_file);
	if (err) {
		append_abandon(&writer->appender);
		return err;
	}
	writer->sync_ns = (3 * writer->sync_ns + clock_read(CLOCK_MONOTONIC) - began) / 4;
	writer->note = note;
	return 0;
}

/*
 * The disk counts as full, and puts are refused, while there is still room to compact. Otherwise it
 * would stay full even after all jobs were done. Runs go on adding to the log, so the room must
 * last until there is garbage worth a compaction, and then hold the copy and the changes that come
 * with it.
 */
static bool is_disk_full(const struct writer *writer)
{
	uint64_t room = store_room(writer->store);

	if (writer->note.copy_file || has_garbage(writer))
		return writer->error == ENOSPC || room < SPARE_ROOM;
	return room < live_bytes(writer) * 8 / 5 + 2 * SPARE_ROOM;
}

static void set_error(struct writer *writer, int error)
{
	if (error == writer->error)
		return;
	if (error == ENOSPC)
		complain("the disk of %s is full, so puts are refused until it has room",
			 writer->store->path);
	else if (error)
		complain("cannot write to %s, so puts are refused until that works: %s",
			 writer->store->path, strerror(error));
	else
		complain("%s is being written again, and puts are accepted", writer->store->path);
	writer->error = error;
}

/* Returns 0 if the round was written, or a negative errno. */
static int try_round(struct writer *writer, bool patient, bool must_commit)
{
	struct tickwheel_feed_ack ack = { .flags = TICKWHEEL_FEED_READY };
	int err = write_round(writer, patient, must_commit || writer->failed);

	/* The wheels still have every job, so the next writer can make the store again. */
	if (err == -ENOENT && !writer->feed->dies_with_writer)
		die(EXIT_FAILURE, "%s has been deleted; a new writer will make it again",
		    writer->store->path);
	if (!err && writer->note.has_imported) {
		err = import_move_away(writer->store);
		writer->note.has_imported = err;
	}
	writer->failed = err;
	set_error(writer, err == -EDQUOT ? ENOSPC : -err ?: is_disk_full(writer) ? ENOSPC : 0);

	writer->note.committed = writer->appender.committed;
	memcpy(ack.note, &writer->note, sizeof(writer->note));
	ack.store_bytes = writer->store->bytes;
	ack.flags |= err ? 0 : TICKWHEEL_FEED_WRITTEN;
	ack.error = writer->error;
	must(writer->feed->acknowledge(writer->feed, &ack), "acknowledge a commit");
	return err;
}

/*
 * The store has been deleted, and the only copy of the jobs is in this process. The server's socket
 * may have gone too, so we write them again and make way for a new server.
 */
static void rescue_and_exit(struct writer *writer)
{
	struct store *store = writer->store;

	store_reopen(store);
	if (store->count && store_newest(store)->salt != writer->appender.committed.salt)
		die(EXIT_FAILURE, "%s has been replaced by another store; start again to use that",
		    store->path);
	writer->appender.committed.size = 0;
	if (try_round(writer, false, true))
		die(EXIT_FAILURE, "%s has been deleted, and its jobs are lost", store->path);
	die(EXIT_FAILURE, "%s had been deleted, and has been written again with all its jobs; "
	    "start the server again", store->path);
}

static void do_round(struct writer *writer, bool patient, bool must_commit)
{
	if (try_round(writer, patient, must_commit) == -ENOENT)
		rescue_and_exit(writer);
}

static void writer_init(struct writer *writer, struct feed *feed, struct store *store,
			struct writer_note note)
{
	*writer = (struct writer){
		.feed = feed,
		.store = store,
		.note = note,
		.buffer = must_have(malloc(READ_SIZE)),
	};
	append_init(&writer->appender, store, note.committed);
	do_round(writer, false, false);
	while (store_prune(store, writer->appender.committed.first_file))
		;
}

void writer_start(struct writer *writer, struct feed *feed, struct store *store, bool has_imported)
{
	struct writer_note note = { .overhead = FIRST_OVERHEAD, .has_imported = has_imported };
	uint32_t *salt = &note.committed.salt;

	must(getentropy(salt, sizeof(*salt)) ? -errno : 0, "get random bytes");
	note.committed.file = store->count ? store_newest(store)->number : 0;
	writer_init(writer, feed, store, note);
}

static bool has_all_files(const struct store *store, const struct position *committed)
{
	for (uint64_t number = committed->first_file; number <= committed->file; number++) {
		const struct store_file *file = store_find(store, number);

		if (!file || file->salt != committed->salt ||
		    (number == committed->file && file->size < committed->size))
			return false;
	}
	return store_newest(store)->number <= committed->file + 1;
}

void writer_resume(struct writer *writer, struct feed *feed, struct store *store, const void *from)
{
	const struct store_file *newest = store_newest(store);
	struct writer_note note;

	memcpy(&note, from, sizeof(note));
	if (newest && newest->salt != note.committed.salt &&
	    (note.committed.first_file || newest->number != note.committed.file))
		die(EXIT_FAILURE, "%s has the jobs of another mount; name this mount's store or an "
		    "empty one, or mount again to replay it", store->path);
	if (note.committed.size && !has_all_files(store, &note.committed)) {
		complain("%s lacks files that were written, so it is made again from the wheels",
			 store->path);
		note.committed.size = 0;
	}
	if (!note.committed.size && newest)
		note.committed.file = MAX(note.committed.file, newest->number);
	writer_init(writer, feed, store, note);
}

/* The timer never expires. It becomes readable when the date is set. */
static void watch_date(int fd)
{
	struct itimerspec never = { .it_value.tv_sec = sizeof(time_t) < 8 ? INT32_MAX : INT64_MAX };

	timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
}

/*
 * Deleting takes time, so a round deletes one old file, or as many as keep pace with its changes.
 */
static void prune(struct writer *writer)
{
	struct store *store = writer->store;
	uint64_t before = store->bytes;

	while (store_prune(store, writer->appender.committed.first_file) &&
	       before - store->bytes < 2 * COPY_PACE * writer->change_bytes)
		;
}

static bool is_busy(const struct writer *writer)
{
	return !writer->failed &&
	       (writer->note.copy_file || has_garbage(writer) || choose_round(writer) != PLAIN);
}

bool writer_run(struct writer *writer, int stop_fd)
{
	int date_fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	struct pollfd fds[] = {
		{ .fd = stop_fd, .events = POLLIN },
		{ .fd = must(date_fd < 0 ? -errno : date_fd, "make a timer"), .events = POLLIN },
		{ .fd = writer->feed->fd, .events = POLLIN },
	};
	int retry_ms = RETRY_MS;

	watch_date(date_fd);
	for (;;) {
		bool busy = is_busy(writer);
		int64_t began;

		/* After a failure the feed stays readable, so only the time brings the next try. */
		if (poll(fds, writer->failed ? 2 : 3, busy ? 0 : writer->error ? retry_ms : -1) < 0)
			continue;
		if (fds[0].revents)
			break;
		if (fds[1].revents)
			watch_date(date_fd);
		began = clock_read(CLOCK_MONOTONIC);
		do_round(writer, !busy, false);
		prune(writer);
		retry_ms = MAX(RETRY_MS, 4 * (clock_read(CLOCK_MONOTONIC) - began) / NS_PER_MS);
	}

	/* An empty commit at the end shows a reader that the one before it was not torn. */
	do_round(writer, false, false);
	if (!writer->failed && writer->appender.fd >= 0)
		do_round(writer, false, true);
	append_abandon(&writer->appender);
	close(date_fd);
	return !writer->failed;
}
