// SPDX-License-Identifier: GPL-2.0
/* Prints and counts the errors of pipe's lines. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "pipe/report.h"
#include "util/fail.h"
#include "wheel/events.h"

void report_error(struct report *report, uint64_t line, uint64_t count, struct text name, int error,
		  const char *message)
{
	if (!report->errors) {
		report->first_line = line;
		snprintf(report->first_message, sizeof(report->first_message), "%s", message);
	}
	report->errors += count;
	events_error(report->json, line, name, error, message);
}

void report_urgent_error(struct report *report, uint64_t line, int error, const char *message)
{
	report_error(report, line, 1, text_of(""), error, message);
	complain("%s, line %" PRIu64 ": %s", report->source, line, message);
	if (report->errors == 1)
		report->first_message[0] = '\0';
}

void report_unsynced(struct report *report, uint64_t first, uint64_t last,
		     const struct trouble *trouble)
{
	char lines[80] = "this line", message[2 * MESSAGE_SIZE];

	if (last > first)
		snprintf(lines, sizeof(lines), "the changes of lines %" PRIu64 " to %" PRIu64,
			 first, last);
	snprintf(message, sizeof(message), "%s took effect, but " MAY_NOT_SURVIVE ": %s; %s", lines,
		 trouble->cause, trouble->cure);
	events_error(report->json, first, text_of(""), EREMOTEIO, message);
	complain("%s, line %" PRIu64 ": %s", report->source, first, message);
	report->unsynced = true;
}

void report_lost(struct report *report, uint64_t first, uint64_t last)
{
	char lines[80] = "this line", message[MESSAGE_SIZE];

	if (last > first)
		snprintf(lines, sizeof(lines), "lines %" PRIu64 " to %" PRIu64, first, last);
	snprintf(message, sizeof(message),
		 "the server died, and may have lost the changes of %s; look at those jobs with "
		 "get, or send the lines again", lines);
	report_urgent_error(report, first, ECONNRESET, message);
}

void report_summary(const struct report *report)
{
	if (report->first_message[0])
		complain("%s, line %" PRIu64 ": %s", report->source, report->first_line,
			 report->first_message);
	if (report->errors > 1)
		complain("%" PRIu64 " lines failed in all", report->errors);
}
