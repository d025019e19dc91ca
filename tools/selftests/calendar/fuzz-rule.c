// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target: any text is either a rule that keeps its meaning, or gets a clean message. */
#include <assert.h>
#include <stdlib.h>

#include "calendar/calendar.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char text[TWL_SCHEDULE_SIZE], again[TWL_SCHEDULE_SIZE], why[TICKWHEEL_WHY_SIZE] = "";
	char *rule = strndup((const char *)data, size);
	uint64_t first, second, next, count;

	twl_schedule_times(rule, 0, 0, &next, &count, NULL);
	if (twl_schedule_text(rule, "UTC", text, why)) {
		assert(why[0] && strlen(why) < sizeof(why) - 1 && !strchr(why, '\n'));
	} else {
		assert(!tickwheel_schedule_next(rule, "UTC", 0, &first, NULL));
		assert(!tickwheel_schedule_next(rule, "UTC", first, &second, NULL));
		assert(!twl_schedule_times(text, 0, first, &next, &count, NULL));
		assert(second > first && next == second && count == 1);
		stpcpy(again, text);
		*strrchr(again, ' ') = '\0';
		free(rule);
		rule = strdup(again);
		assert(!twl_schedule_text(rule, "UTC", again, NULL) && !strcmp(again, text));
	}
	free(rule);
	return 0;
}
