/* SPDX-License-Identifier: GPL-2.0 */
/* A close look at another process's wheel, through a borrowed descriptor. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "census.h"

struct level {
	uint64_t slot_ns;	/* saturates at TICKWHEEL_NEVER */
	uint64_t timers;
	uint32_t cursor;
	uint32_t *slots;	/* timers in each */
};

struct survey {
	struct level levels[TICKWHEEL_MAX_LEVELS];
	uint64_t later_rounds;	/* of the top level's timers */
	uint64_t overdue;	/* this and the next two are in no level */
	uint64_t idle;
	uint64_t never;
};

/* Also completes @wheel's info. Returns 0 or a negative errno; free the survey either way. */
int survey_take(struct survey *survey, struct wheel *wheel);
void survey_free(struct survey *survey);

#endif
