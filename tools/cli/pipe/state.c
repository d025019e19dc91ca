// SPDX-License-Identifier: GPL-2.0
/* Locks and saves the file of "pipe --state". load.c reads it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "pipe/state.h"
#include "protocol/dump.h"
#include "util/output.h"
#include "util/replace.h"

/* A periodic timer goes back to its first unsent event, unless it has been set anew since. */
static void add_timer(struct agenda *agenda, const struct tickwheel_timer *timer,
		      struct names *unsent)
{
	struct name *name = timers_name(timer->user_data);
	struct name *event = unsent->count ? names_find(unsent, text_of(name->text)) : NULL;
	struct item entry = { timer->deadline_ns - name->early_ns, name, { timer->interval_ns } };

	if (event && entry.interval_ns && event->missed_ns < entry.deadline_ns &&
	    !(((uint64_t)entry.deadline_ns - event->missed_ns) % entry.interval_ns))
		entry.deadline_ns = event->missed_ns;
	if (event)
		names_remove(unsent, event);
	agenda_push(agenda, entry);
}

static void write_dump(FILE *file, struct timers *timers)
{
	const struct dump dump = { .file = file, .clock = timers->clock };
	struct tickwheel_timer found[TIMERS_BATCH];
	struct agenda agenda = { 0 };
	struct names unsent = { 0 };
	uint64_t cursor = 0;
	int count;

	output_flush();
	unsent_collect(&timers->unsent, &unsent);
	do {
		count = must(tickwheel_list(timers->wheel, &cursor, found, TIMERS_BATCH),
			     "list the timers");
		for (int i = 0; i < count; i++)
			add_timer(&agenda, &found[i], &unsent);
	} while (count == TIMERS_BATCH);
	for (struct name *name = NULL; (name = names_next(&unsent, name));)
		agenda_push(&agenda, (struct item){ name->missed_ns, name, { 0 } });

	dump_begin(&dump, tickwheel_now(timers->wheel));
	while (agenda.count && !ferror(file)) {
		struct item entry = agenda_pop(&agenda);

		dump_timer(&dump, entry.name->text, entry.deadline_ns, entry.interval_ns);
	}
	dump_end(&dump);
	agenda_clear(&agenda);
	names_clear(&unsent);
}

static int commit(struct state *state, struct replacement *replacement, struct timers *timers)
{
	int lock = fcntl(fileno(replacement->file), F_DUPFD_CLOEXEC, 0), err;

	if (lock < 0) {
		err = -errno;
		replace_abort(replacement);
		return err;
	}
	write_dump(replacement->file, timers);
	err = replace_commit(replacement);

	/* Only the directory's sync may have failed, so ask which file has the name. */
	if (replace_is_named(lock, state->path)) {
		int old = state->lock;

		state->lock = lock;
		lock = old;
	}
	if (lock >= 0)
		close(lock);
	return err;
}

int state_save(struct state *state, struct timers *timers)
{
	struct replacement replacement;

	return replace_begin(&replacement, state->path, 0666) ?:
	       commit(state, &replacement, timers);
}

/*
 * We begin a replacement even if the file exists. That shows early that we can save, and it
 * keeps any other pipe from making or saving the file while we lock it.
 */
static int lock_or_create(struct state *state, struct timers *timers)
{
	struct replacement replacement;
	int err = replace_begin(&replacement, state->path, 0666);

	if (err)
		return err;
	state->lock = open(state->path, O_RDWR | O_CLOEXEC);
	if (state->lock < 0 && errno == ENOENT)
		return commit(state, &replacement, timers);
	if (state->lock < 0 || flock(state->lock, LOCK_EX | LOCK_NB))
		err = -errno;
	replace_abort(&replacement);
	return err;
}

void state_open(struct state *state, const char *name, struct timers *timers)
{
	int err;

	*state = (struct state){ name, realpath(name, NULL) ?: must_have(strdup(name)), -1 };
	err = lock_or_create(state, timers);
	if (err == -EWOULDBLOCK)
		die(EXIT_FAILURE, "%s is in use by another tickwheel pipe", name);
	if (err)
		die(EXIT_FAILURE, "cannot keep the state in %s: %s", name, replace_strerror(-err));
}
