/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a mount's journal, as the verbs that use wheels find it and explain it. */
#ifndef CLI_WHEEL_JOURNAL_H
#define CLI_WHEEL_JOURNAL_H

#include <stdbool.h>

#include <tickwheel.h>

#define MAY_NOT_SURVIVE	"may not survive a power cut"

struct trouble {
	char cause[96];		/* This is empty if the journal is well, or there is none. */
	const char *cure;
};

struct trouble trouble_of_journal(const struct tickwheel_journal_info *journal);

/* Returns why the journal made a call fail with the errno @error. ENOTCONN needs no @wheel. */
struct trouble trouble_of_call(struct tickwheel *wheel, int error);

/* If the journal of @path is in trouble, this says so on standard error. */
void trouble_report(const char *path, const struct tickwheel_journal_info *journal);

/*
 * Stores the state of the journal that the file @path would be in. It asks the directory, so
 * it never waits for a replay. Returns false, and stores zeros, if it cannot tell.
 */
bool journal_peek(const char *path, struct tickwheel_journal_info *journal);

#endif
