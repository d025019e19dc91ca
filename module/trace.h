/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. Times are host nanoseconds; wheel is the serial in fdinfo. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tickwheel

#if !defined(TW_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define TW_TRACE_H

#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(tickwheel_arm,
	TP_PROTO(u64 wheel, u64 id, u64 deadline, u64 interval),
	TP_ARGS(wheel, id, deadline, interval),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, id)
		__field(u64, deadline)
		__field(u64, interval)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->id = id;
		__entry->deadline = deadline;
		__entry->interval = interval;
	),
	TP_printk("wheel=%llu id=0x%llx deadline=%llu interval=%llu",
		  __entry->wheel, __entry->id, __entry->deadline, __entry->interval)
);

DEFINE_EVENT(tickwheel_arm, tickwheel_add,
	TP_PROTO(u64 wheel, u64 id, u64 deadline, u64 interval),
	TP_ARGS(wheel, id, deadline, interval)
);

DEFINE_EVENT(tickwheel_arm, tickwheel_reset,
	TP_PROTO(u64 wheel, u64 id, u64 deadline, u64 interval),
	TP_ARGS(wheel, id, deadline, interval)
);

TRACE_EVENT(tickwheel_cancel,
	TP_PROTO(u64 wheel, u64 id),
	TP_ARGS(wheel, id),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, id)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->id = id;
	),
	TP_printk("wheel=%llu id=0x%llx", __entry->wheel, __entry->id)
);

/* An upper slot, which begins at @tick, is opened: ahead of time if @early. */
TRACE_EVENT(tickwheel_cascade,
	TP_PROTO(u64 wheel, unsigned int level, u64 tick, u64 filed, bool early),
	TP_ARGS(wheel, level, tick, filed, early),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, tick)
		__field(u64, filed)
		__field(unsigned int, level)
		__field(bool, early)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->tick = tick;
		__entry->filed = filed;
		__entry->level = level;
		__entry->early = early;
	),
	TP_printk("wheel=%llu level=%u tick=%llu filed=%llu early=%d",
		  __entry->wheel, __entry->level, __entry->tick, __entry->filed, __entry->early)
);

DECLARE_EVENT_CLASS(tickwheel_due,
	TP_PROTO(u64 wheel, u64 id, u64 deadline, u64 now),
	TP_ARGS(wheel, id, deadline, now),
	TP_STRUCT__entry(
		__field(u64, wheel)
		__field(u64, id)
		__field(u64, deadline)
		__field(u64, now)
	),
	TP_fast_assign(
		__entry->wheel = wheel;
		__entry->id = id;
		__entry->deadline = deadline;
		__entry->now = now;
	),
	TP_printk("wheel=%llu id=0x%llx deadline=%llu now=%llu",
		  __entry->wheel, __entry->id, __entry->deadline, __entry->now)
);

/* The wheel has found a timer due. */
DEFINE_EVENT(tickwheel_due, tickwheel_expire,
	TP_PROTO(u64 wheel, u64 id, u64 deadline, u64 now),
	TP_ARGS(wheel, id, deadline, now)
);

/* A read has taken its event. */
DEFINE_EVENT(tickwheel_due, tickwheel_deliver,
	TP_PROTO(u64 wheel, u64 id, u64 deadline, u64 now),
	TP_ARGS(wheel, id, deadline, now)
);

#endif /* TW_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
