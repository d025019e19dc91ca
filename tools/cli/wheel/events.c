// SPDX-License-Identifier: GPL-2.0
/* Prints the events of after, every and pipe, as plain text or as JSON. */
#include <errno.h>
#include <inttypes.h>

#include "jobs/print.h"
#include "jobs/word.h"
#include "time/duration.h"
#include "util/output.h"
#include "wheel/events.h"

static void begin(bool json, const char *event, struct text name)
{
	print_string(json ? "{\"event\":\"" : "");
	print_string(event);
	print_string(json ? "\",\"name\":\"" : " ");
	print_text(name, json);
}

void events_fired(bool json, const char *name, int64_t deadline_ns, uint64_t count, uint64_t now)
{
	uint64_t deadline = deadline_ns > 0 ? deadline_ns : 0;
	/* The real-time clock may have been set back since the timer fell due. */
	uint64_t late = (int64_t)now > deadline_ns ? now - deadline_ns : 0;

	begin(json, "fired", text_of(name));
	if (json)
		print("\",\"deadline_ns\":%" PRIu64 ",\"now_ns\":%" PRIu64 ",\"count\":%" PRIu64
		      ",\"late_ns\":%" PRIu64 "}\n", deadline, now, count, late);
	else
		print(" deadline=%s now=%s count=%" PRIu64 " late=%s\n",
		      duration_seconds(deadline).text, duration_seconds(now).text, count,
		      duration_exact(late).text);
}

static void print_left(bool json, uint64_t deadline_ns, uint64_t now)
{
	uint64_t left = deadline_ns > now ? deadline_ns - now : 0;

	if (json)
		print(",\"left_ns\":%" PRIu64, deadline_ns == TICKWHEEL_NEVER ? deadline_ns : left);
	else
		print(" left=%s",
		      deadline_ns == TICKWHEEL_NEVER ? "never" : duration_exact(left).text);
}

void events_timer(bool json, const char *name, const struct tickwheel_op *query,
		  const uint64_t *now)
{
	uint64_t deadline_ns = query->deadline_ns, interval_ns = query->interval_ns;
	const struct tickwheel_status *status = &query->status;
	uint64_t rounds = status->rounds;

	begin(json, "timer", text_of(name));
	if (json)
		print("\",\"deadline_ns\":%" PRIu64 ",\"level\":%u,\"slot\":%u,\"rounds\":%" PRIu64,
		      deadline_ns, status->level, status->slot, rounds);
	else
		print(" deadline=%s level=%u slot=%u rounds=%" PRIu64,
		      deadline_ns == TICKWHEEL_NEVER ? "never" : duration_seconds(deadline_ns).text,
		      status->level, status->slot, rounds);

	if (interval_ns && json)
		print(",\"interval_ns\":%" PRIu64, interval_ns);
	else if (interval_ns)
		print(" every=%s", duration_exact(interval_ns).text);
	if (status->state == TICKWHEEL_STATE_DUE)
		print_string(json ? ",\"state\":\"due\"" : " state=due");
	if (now)
		print_left(json, deadline_ns, *now);
	print_string(json ? "}\n" : "\n");
}

void events_sync(bool json, struct text token)
{
	begin(json, "sync", token);
	print_string(json ? "\"}\n" : "\n");
}

void events_added(bool json, const char *name)
{
	begin(json, "added", text_of(name));
	print_string(json ? "\"}\n" : "\n");
}

#define PUT_START(json)	((json) ? "{\"event\":\"put\"," : "put ")

static void end_put(bool json, enum put_result result)
{
	static const char *const names[] = {
		[PUT_MADE] = "made", [PUT_REPLACED] = "replaced", [PUT_KEPT] = "kept",
		[PUT_UNSURE] = "unsure",
	};

	print(json ? ":\"%s\"}\n" : "=%s\n", names[result]);
}

void events_put(bool json, const char *name, enum put_result result)
{
	char word[WORD_SIZE(TICKWHEEL_JOB_NAME_MAX)];

	print_string(PUT_START(json));
	if (json)
		job_print_json_name(name);
	else
		print_string(word_of_name(word, text_of(name)));
	print_string(json ? ",\"result\"" : " result");
	end_put(json, result);
}

void events_repeat_unsure(bool json, struct text line)
{
	struct text rest = line;
	bool is_put = text_take(&rest, PUT_START(json));

	if (is_put)
		line.len = (const char *)memrchr(line.at, json ? ':' : '=', line.len) - line.at;
	print("%.*s", (int)line.len, line.at);
	if (is_put)
		end_put(json, PUT_UNSURE);
}

void events_dump(bool json, const char *line)
{
	if (json) {
		print_string("{\"event\":\"dump\",\"text\":\"");
		print_text(text_of(line), json);
	} else {
		print_string(line);
	}
	print_string(json ? "\"}\n" : "\n");
}

/* Spelled out because strerrorname_np() is glibc's alone, and the set is part of the protocol. */
static const char *code_of(int error)
{
	static const char *const codes[] = {
		[E2BIG] = "E2BIG", [EEXIST] = "EEXIST", [EILSEQ] = "EILSEQ", [EINVAL] = "EINVAL",
		[ENAMETOOLONG] = "ENAMETOOLONG", [ENOENT] = "ENOENT", [ENOMEM] = "ENOMEM",
		[ENOSPC] = "ENOSPC", [EOPNOTSUPP] = "EOPNOTSUPP", [EOVERFLOW] = "EOVERFLOW",
		[ERANGE] = "ERANGE", [ENOBUFS] = "ENOBUFS", [ESTALE] = "ESTALE",
		[EBUSY] = "EBUSY", [EALREADY] = "EALREADY", [EIDRM] = "EIDRM", [EACCES] = "EACCES",
		[ENOTCONN] = "ENOTCONN", [EREMOTEIO] = "EREMOTEIO", [ECANCELED] = "ECANCELED",
		[ECONNRESET] = "ECONNRESET", [EDOM] = "EDOM", [EUSERS] = "EUSERS",
		[EPROTONOSUPPORT] = "EPROTONOSUPPORT",
	};

	return (size_t)error < ARRAY_SIZE(codes) && codes[error] ? codes[error] : "EIO";
}

void events_error(bool json, uint64_t line, struct text name, int error, const char *message)
{
	if (json) {
		print("{\"event\":\"error\",\"line\":%" PRIu64, line);
		if (name.len) {
			print(",\"name\":\"");
			print_text(name, json);
			print("\"");
		}
		print(",\"code\":\"%s\",\"message\":\"", code_of(error));
	} else {
		begin(json, "error", name.len ? name : text_of("-"));
		print(" %s line %" PRIu64 ": ", code_of(error), line);
	}
	print_text(text_of(message), json);
	print_string(json ? "\"}\n" : "\n");
}
