// SPDX-License-Identifier: GPL-2.0
/* Finds the state of a mount's journal, and puts its trouble into words. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "time/duration.h"
#include "util/output.h"
#include "wheel/journal.h"

/* A change is normally on the disk within a tenth of this time. */
#define BEHIND_NS	NS_PER_S

static const struct trouble no_writer = {
	"the journal has no writer",
	"start one: sudo systemctl start tickwheel, or by hand: tickwheel journal MOUNT STORE",
};

static const struct trouble no_server = {
	"the directory has no server",
	"start one: tickwheel serve DIRECTORY",
};

static struct trouble trouble_of_absence(const struct tickwheel_journal_info *journal)
{
	return journal->flags & TICKWHEEL_JOURNAL_SERVED ? no_server : no_writer;
}

struct trouble trouble_of_journal(const struct tickwheel_journal_info *journal)
{
	struct trouble trouble = { "", "" };

	if (journal->state == TICKWHEEL_JOURNAL_NO_WRITER)
		return trouble_of_absence(journal);
	if (journal->state == TICKWHEEL_JOURNAL_FAILING && journal->error == ENOSPC)
		return (struct trouble){ "the journal's disk is full",
					 "free some space there, and it recovers by itself" };
	if (journal->state == TICKWHEEL_JOURNAL_FAILING) {
		snprintf(trouble.cause, sizeof(trouble.cause), "the journal's disk is failing (%s)",
			 strerror(journal->error));
		trouble.cure = "mend that, and it recovers by itself";
	} else if (journal->flags & TICKWHEEL_JOURNAL_FRESH) {
		return (struct trouble){ "the journal is being replayed", "try again shortly" };
	} else if (journal->lag_ns >= BEHIND_NS) {
		snprintf(trouble.cause, sizeof(trouble.cause), "the journal is %.15s behind",
			 duration_rough(journal->lag_ns).text);
		trouble.cure = "see whether its writer is stopped, or its disk is busy";
	}
	return trouble;
}

struct trouble trouble_of_call(struct tickwheel *wheel, int error)
{
	struct tickwheel_journal_info journal = { 0 };

	if (wheel)
		tickwheel_job_get_journal(wheel, &journal);
	if (error == ENOTCONN)
		return trouble_of_absence(&journal);
	if (error == ECONNRESET)
		return (struct trouble){ "the server died before it had answered",
					 "see 'tickwheel list WHEEL' for what it has" };
	if (error != EIO && error != EREMOTEIO) {
		struct trouble other = { .cure = "see 'tickwheel list'" };

		snprintf(other.cause, sizeof(other.cause), "the sync failed (%s)", strerror(error));
		return other;
	}
	if (journal.state > TICKWHEEL_JOURNAL_OK)
		return trouble_of_journal(&journal);
	if (error == EIO)
		return (struct trouble){ "the journal's disk was full or failing",
					 "it has recovered, so try again" };
	return (struct trouble){ "the journal could not be written just then",
				 "it has recovered, and is catching up" };
}

void trouble_report(const char *path, const struct tickwheel_journal_info *journal)
{
	struct trouble trouble = trouble_of_journal(journal);

	if (trouble.cause[0])
		complain("%s: %s%s; %s", path, journal->flags & TICKWHEEL_JOURNAL_FRESH ?
			 "its jobs cannot be seen yet, because " : "", trouble.cause, trouble.cure);
}

bool journal_peek(const char *path, struct tickwheel_journal_info *journal)
{
	char *copy = must_have(strdup(path));
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs fs;
	bool known;

	free(copy);
	*journal = (struct tickwheel_journal_info){ 0 };
	if (fd < 0)
		return false;
	known = !fstatfs(fd, &fs) && fs.f_type == TICKWHEEL_SUPER_MAGIC &&
		!ioctl(fd, TICKWHEEL_IOC_JOURNAL_INFO, journal);
	close(fd);
	return known;
}
