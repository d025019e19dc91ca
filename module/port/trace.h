/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Defines the tracepoints. Times are nanoseconds of host time. The field "wheel" is the
 * serial number that fdinfo shows, and on a keyed wheel "id" is a key.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tickwheel

#if !defined(TW_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TW_TRACE_H

#include <linux/tracepoint.h>

#include "core/label.h"

#define TW_TRACE_ASSIGN(label)								\
	do {										\
		__entry->wheel = (label)->serial;					\
		memcpy(__get_dynamic_array(name), (label)->text,			\
		       __get_dynamic_array_len(name));					\
	} while (0)

/* A wheel with no name adds nothing to the line. */
#define TW_TRACE_NAME __get_dynamic_array_len(name) > 1 ? " name=" : "", __get_str(name)

DECLARE_EVENT_CLASS(tickwheel_arm,
	TP_PROTO(const struct tw_label *label, u64 id, u64 deadline, u64 interval),
	TP_ARGS(label, id, deadline, interval),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, id)
		__field(u64, deadline)
		__field(u64, interval)
		__dynamic_array(char, name, strlen(label->text) + 1)
	),
	TP_fast_assign(
		TW_TRACE_ASSIGN(label);
		__entry->id = id;
		__entry->deadline = deadline;
		__entry->interval = interval;
	),
	TP_printk("wheel=%llu id=0x%llx deadline=%llu interval=%llu%s%s",
		  __entry->wheel, __entry->id, __entry->deadline, __entry->interval,
		  TW_TRACE_NAME)
);

DEFINE_EVENT(tickwheel_arm, tickwheel_add,
	TP_PROTO(const struct tw_label *label, u64 id, u64 deadline, u64 interval),
	TP_ARGS(label, id, deadline, interval)
);

DEFINE_EVENT(tickwheel_arm, tickwheel_reset,
	TP_PROTO(const struct tw_label *label, u64 id, u64 deadline, u64 interval),
	TP_ARGS(label, id, deadline, interval)
);

TRACE_EVENT(tickwheel_cancel,
	TP_PROTO(const struct tw_label *label, u64 id),
	TP_ARGS(label, id),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, id)
		__dynamic_array(char, name, strlen(label->text) + 1)
	),
	TP_fast_assign(
		TW_TRACE_ASSIGN(label);
		__entry->id = id;
	),
	TP_printk("wheel=%llu id=0x%llx%s%s",
		  __entry->wheel, __entry->id,
		  TW_TRACE_NAME)
);

/* The wheel opens an upper slot that begins at @tick. It does so ahead of time if @early. */
TRACE_EVENT(tickwheel_cascade,
	TP_PROTO(const struct tw_label *label, unsigned int level, u64 tick, u64 filed, bool early),
	TP_ARGS(label, level, tick, filed, early),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, tick)
		__field(u64, filed)
		__field(unsigned int, level)
		__field(bool, early)
		__dynamic_array(char, name, strlen(label->text) + 1)
	),
	TP_fast_assign(
		TW_TRACE_ASSIGN(label);
		__entry->tick = tick;
		__entry->filed = filed;
		__entry->level = level;
		__entry->early = early;
	),
	TP_printk("wheel=%llu level=%u tick=%llu filed=%llu early=%d%s%s",
		  __entry->wheel, __entry->level, __entry->tick, __entry->filed, __entry->early,
		  TW_TRACE_NAME)
);

/* A program has kicked a keyed wheel, which asks it to scan its marks. */
TRACE_EVENT(tickwheel_ring,
	TP_PROTO(const struct tw_label *label, u64 now),
	TP_ARGS(label, now),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, now)
		__dynamic_array(char, name, strlen(label->text) + 1)
	),
	TP_fast_assign(
		TW_TRACE_ASSIGN(label);
		__entry->now = now;
	),
	TP_printk("wheel=%llu now=%llu%s%s", __entry->wheel, __entry->now, TW_TRACE_NAME)
);

DECLARE_EVENT_CLASS(tickwheel_due,
	TP_PROTO(const struct tw_label *label, u64 id, u64 deadline, u64 now),
	TP_ARGS(label, id, deadline, now),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, id)
		__field(u64, deadline)
		__field(u64, now)
		__dynamic_array(char, name, strlen(label->text) + 1)
	),
	TP_fast_assign(
		TW_TRACE_ASSIGN(label);
		__entry->id = id;
		__entry->deadline = deadline;
		__entry->now = now;
	),
	TP_printk("wheel=%llu id=0x%llx deadline=%llu now=%llu%s%s",
		  __entry->wheel, __entry->id, __entry->deadline, __entry->now,
		  TW_TRACE_NAME)
);

/* The wheel has found a timer due. */
DEFINE_EVENT(tickwheel_due, tickwheel_expire,
	TP_PROTO(const struct tw_label *label, u64 id, u64 deadline, u64 now),
	TP_ARGS(label, id, deadline, now)
);

/* A read has taken a timer's event or a key's ticket. */
DEFINE_EVENT(tickwheel_due, tickwheel_deliver,
	TP_PROTO(const struct tw_label *label, u64 id, u64 deadline, u64 now),
	TP_ARGS(label, id, deadline, now)
);

#endif /* TW_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
