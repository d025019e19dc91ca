/* SPDX-License-Identifier: GPL-2.0 */
/* The journal's writer, which makes a commit of each round of a change feed. */
#ifndef CLI_WRITER_H
#define CLI_WRITER_H

#include "journal/append.h"

/* The commands of <linux/tickwheel_feed.h>. Each returns as its ioctl, or a negative errno. */
struct feed {
	int (*read)(struct feed *feed, struct tickwheel_feed_read *read);
	/* This syncs whatever else the round's commit depends on. It may be NULL. */
	int (*prepare)(struct feed *feed);
	int (*acknowledge)(struct feed *feed, struct tickwheel_feed_ack *ack);
	int fd;		/* It is readable when a round is needed. */
	bool dies_with_writer;	/* The wheels are in the writer's own process. */
};

/* What a writer must know to carry on from the last one. The feed keeps it. */
struct writer_note {
	struct position committed;
	uint64_t copy_file;	/* A compaction began with this file; 0 if none is going on. */
	int64_t epoch;		/* The stored dates assume that the machine booted at this one. */
	uint32_t overhead;	/* A name's record has about this many bytes besides its text. */
	uint32_t wheel_bytes;	/* The wheels' own records took this many in the last copy. */
	bool has_other_clocks;	/* Some wheel's times depend on that. */
	bool has_imported;	/* Saved files were imported, and have yet to be moved away. */
};

struct writer {
	struct feed *feed;
	struct store *store;
	struct appender appender;
	struct writer_note note;
	uint64_t names, text_bytes;	/* These are in the wheels now. */
	uint64_t copied_names, copied_overhead;
	uint64_t change_bytes;	/* The last round read this many, apart from the copy. */
	uint64_t sync_ns;	/* This is how long a small commit has lately taken. */
	int error;		/* Puts are refused for this errno. */
	bool has_counts;	/* A round has told us @names and @text_bytes. */
	bool failed;		/* The last round could not be written. */
	void *buffer;
};

/* Begins on a feed whose wheels have just been replayed from the store, and opens them to all. */
void writer_start(struct writer *writer, struct feed *feed, struct store *store, bool has_imported);

/* Carries on from the last writer's @note. It exits if the store is not that writer's. */
void writer_resume(struct writer *writer, struct feed *feed, struct store *store, const void *note);

/* Writes until @stop_fd is readable, and makes a last commit. Returns false if that failed. */
bool writer_run(struct writer *writer, int stop_fd);

#endif
