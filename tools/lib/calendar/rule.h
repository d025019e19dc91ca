/* SPDX-License-Identifier: MIT */
/* A crontab rule, as the sets of values that its five fields allow. */
#ifndef TICKWHEEL_RULE_H
#define TICKWHEEL_RULE_H

#include <stdbool.h>

#include "calendar.h"

/* Among the days of the month, this value stands for L. */
#define RULE_LAST_DAY	0

/* Bit N of a set is the value N. Sunday is 0. */
struct twl_rule {
	uint64_t minutes;
	uint32_t hours, days, months, weekdays;
	bool either_day;	/* A day need match only one of @days and @weekdays. */
	bool fixed;		/* Neither the minute nor the hour begins with an asterisk. */
};

/* Parses @string, and writes it into @text in one spacing and case. Returns 0 or -EINVAL. */
int twl_rule_parse(const char *string, struct twl_rule *rule, char text[TWL_SCHEDULE_SIZE],
		   char why[TICKWHEEL_WHY_SIZE]);

#endif /* TICKWHEEL_RULE_H */
