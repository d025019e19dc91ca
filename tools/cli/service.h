/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the lines of "tickwheel pipe" do. Operations are batched, but the output
 * is what running them one by one would give.
 */
#ifndef CLI_SERVICE_H
#define CLI_SERVICE_H

#include <tickwheel.h>

#include "names.h"
#include "request.h"

#define SERVICE_BATCH	256

/*
 * A name is in @names from its add until its cancel, or until its last event,
 * which is printed as soon as it is read. So a line that misses a timer always
 * comes after that timer's "fired".
 */
struct service {
	struct tickwheel *wheel;
	bool manual;
	bool json;

	struct names names;
	uint64_t manual_ns;
	bool quit;

	struct tickwheel_op ops[SERVICE_BATCH];
	struct origin {
		struct name *name;
		uint64_t line;
	} origins[SERVICE_BATCH];
	size_t queued;

	uint64_t errors;
	uint64_t first_error_line;
	char first_error[MESSAGE_SIZE];
};

void service_line(struct service *service, struct text line, uint64_t number);

/* Makes all earlier lines take effect. */
void service_flush(struct service *service);

/* Prints events, in the order of deadline and name, until none is due or about @most are out. */
void service_deliver(struct service *service, size_t most);

#endif
