// SPDX-License-Identifier: GPL-2.0
/*
 * These assertions pin the released ABI, and pinned*.sh compile them for each architecture. Add
 * lines, but change none, except to give a name to a part of a reserved field.
 */
#include <assert.h>
#include <linux/tickwheel.h>
#include <linux/tickwheel_feed.h>
#include <stdalign.h>
#include <stddef.h>
#include <tickwheel.h>

#define VALUE(name, value) static_assert((name) == (value), #name)
#define STRUCT(type, size) \
	static_assert(sizeof(struct type) == (size) && alignof(struct type) == 8, #type)
#define FIELD(type, field, offset, size)				\
	static_assert(offsetof(struct type, field) == (offset) &&	\
		      sizeof(((struct type *)0)->field) == (size), #field)

VALUE(TICKWHEEL_IOC_MAGIC, 0xd7);
VALUE(TICKWHEEL_IOC_SETUP, 0x4040d700);
VALUE(TICKWHEEL_IOC_INFO, 0x8280d701);
VALUE(TICKWHEEL_IOC_OP, 0xc040d702);
VALUE(TICKWHEEL_IOC_BATCH, 0x4020d703);
VALUE(TICKWHEEL_IOC_LIST, 0xc020d704);
VALUE(TICKWHEEL_IOC_ADVANCE, 0x4010d705);
VALUE(TICKWHEEL_IOC_NAME, 0x4020d706);
VALUE(TICKWHEEL_IOC_RING, 0xd707);
VALUE(TICKWHEEL_IOC_RESCAN, 0xd708);
VALUE(TICKWHEEL_IOC_TRIM, 0xd709);

VALUE(TICKWHEEL_NEVER, 0x7fffffffffffffff);
VALUE(TICKWHEEL_MIN_TICK_NS, 10000);
VALUE(TICKWHEEL_MAX_TICK_NS, 3600000000000);
VALUE(TICKWHEEL_MAX_SLOTS, 65536);
VALUE(TICKWHEEL_MAX_LEVELS, 8);
VALUE(TICKWHEEL_MAX_TIMERS, 1073741824);
VALUE(TICKWHEEL_DEFAULT_TICK_NS, 1000000);
VALUE(TICKWHEEL_DEFAULT_SLOTS, 256);
VALUE(TICKWHEEL_DEFAULT_LEVELS, 4);
VALUE(TICKWHEEL_DEFAULT_TIMERS, 16777216);
VALUE(TICKWHEEL_LATENESS_BINS, 24);
VALUE(TICKWHEEL_NAME_SIZE, 32);

VALUE(TICKWHEEL_CLOCK_BOOTTIME, 1);
VALUE(TICKWHEEL_CLOCK_REALTIME, 2);
VALUE(TICKWHEEL_CLOCK_MANUAL, 4);
VALUE(TICKWHEEL_KEYED, 8);
VALUE(TICKWHEEL_ABSOLUTE, 1);
VALUE(TICKWHEEL_KEEP, 2);
VALUE(TICKWHEEL_STATE_PENDING, 1);
VALUE(TICKWHEEL_STATE_DUE, 2);
VALUE(TICKWHEEL_STATE_IDLE, 3);
VALUE(TICKWHEEL_OP_ADD, 1);
VALUE(TICKWHEEL_OP_RESET, 2);
VALUE(TICKWHEEL_OP_CANCEL, 3);
VALUE(TICKWHEEL_OP_QUERY, 4);
VALUE(TICKWHEEL_FEATURE_MAP, 1);
VALUE(TICKWHEEL_FEATURE_KEYED, 2);
VALUE(TICKWHEEL_FEATURE_TRIM, 4);
VALUE(TICKWHEEL_FEATURE_NAME, 8);
VALUE(TICKWHEEL_EVENT_LAST, 1);
VALUE(TICKWHEEL_TICKET_DRAINED, 1);

VALUE(TICKWHEEL_FIRST_CELL, 4);
VALUE(TICKWHEEL_WORD_CLOSED, 0x8000000000000000);
VALUE(TICKWHEEL_ID_CELL(0x0000000300000005), 5);
VALUE(TICKWHEEL_ID_TAG(0x0000000300000005), 3);
VALUE(TICKWHEEL_ID_SALT(0x0000000300000005), 0xdaa66d2c7ddf743f);

VALUE(TICKWHEEL_LINE_KEYS, 15);
VALUE(TICKWHEEL_MARK_LEVELS, 4);
VALUE(TICKWHEEL_MARK_SHIFT, 6);
VALUE(TICKWHEEL_RING_LINES, 256);

STRUCT(tickwheel_setup, 64);
FIELD(tickwheel_setup, tick_ns, 0, 8);
FIELD(tickwheel_setup, max_timers, 8, 8);
FIELD(tickwheel_setup, slots, 16, 4);
FIELD(tickwheel_setup, levels, 20, 4);
FIELD(tickwheel_setup, flags, 24, 4);
FIELD(tickwheel_setup, reserved, 28, 36);

VALUE(sizeof(struct tickwheel_name), 32);
FIELD(tickwheel_name, name, 0, 32);

STRUCT(tickwheel_status, 16);
FIELD(tickwheel_status, rounds, 0, 8);
FIELD(tickwheel_status, slot, 8, 4);
FIELD(tickwheel_status, level, 12, 1);
FIELD(tickwheel_status, state, 13, 1);
FIELD(tickwheel_status, flags, 14, 2);

STRUCT(tickwheel_op, 64);
FIELD(tickwheel_op, opcode, 0, 4);
FIELD(tickwheel_op, flags, 4, 4);
FIELD(tickwheel_op, id, 8, 8);
FIELD(tickwheel_op, deadline_ns, 16, 8);
FIELD(tickwheel_op, interval_ns, 24, 8);
FIELD(tickwheel_op, user_data, 32, 8);
FIELD(tickwheel_op, reserved, 40, 4);
FIELD(tickwheel_op, result, 44, 4);
FIELD(tickwheel_op, status, 48, 16);

STRUCT(tickwheel_batch, 32);
FIELD(tickwheel_batch, ops, 0, 8);
FIELD(tickwheel_batch, count, 8, 4);
FIELD(tickwheel_batch, flags, 12, 4);
FIELD(tickwheel_batch, reserved, 16, 16);

STRUCT(tickwheel_timer, 64);
FIELD(tickwheel_timer, id, 0, 8);
FIELD(tickwheel_timer, user_data, 8, 8);
FIELD(tickwheel_timer, deadline_ns, 16, 8);
FIELD(tickwheel_timer, interval_ns, 24, 8);
FIELD(tickwheel_timer, status, 32, 16);
FIELD(tickwheel_timer, reserved, 48, 16);

STRUCT(tickwheel_list, 32);
FIELD(tickwheel_list, timers, 0, 8);
FIELD(tickwheel_list, count, 8, 4);
FIELD(tickwheel_list, flags, 12, 4);
FIELD(tickwheel_list, cursor, 16, 8);
FIELD(tickwheel_list, reserved, 24, 8);

STRUCT(tickwheel_advance, 16);
FIELD(tickwheel_advance, ns, 0, 8);
FIELD(tickwheel_advance, flags, 8, 4);
FIELD(tickwheel_advance, reserved, 12, 4);

STRUCT(tickwheel_lateness, 200);
FIELD(tickwheel_lateness, max_ns, 0, 8);
FIELD(tickwheel_lateness, bins, 8, 192);

STRUCT(tickwheel_info, 640);
FIELD(tickwheel_info, tick_ns, 0, 8);
FIELD(tickwheel_info, max_timers, 8, 8);
FIELD(tickwheel_info, slots, 16, 4);
FIELD(tickwheel_info, levels, 20, 4);
FIELD(tickwheel_info, flags, 24, 4);
FIELD(tickwheel_info, features, 28, 4);
FIELD(tickwheel_info, serial, 32, 8);
FIELD(tickwheel_info, now_ns, 40, 8);
FIELD(tickwheel_info, offset_ns, 48, 8);
FIELD(tickwheel_info, map_size, 56, 8);
FIELD(tickwheel_info, memory_bytes, 64, 8);
FIELD(tickwheel_info, live, 72, 8);
FIELD(tickwheel_info, due, 80, 8);
FIELD(tickwheel_info, lag_ns, 88, 8);
FIELD(tickwheel_info, ops, 96, 8);
FIELD(tickwheel_info, events, 104, 8);
FIELD(tickwheel_info, wakeups, 112, 8);
FIELD(tickwheel_info, expiries, 120, 8);
FIELD(tickwheel_info, visits, 128, 8);
FIELD(tickwheel_info, max_slice, 136, 8);
FIELD(tickwheel_info, kernel_lateness, 144, 200);
FIELD(tickwheel_info, reader_lateness, 344, 200);
FIELD(tickwheel_info, kernel_late_sum_ns, 544, 8);
FIELD(tickwheel_info, reader_late_sum_ns, 552, 8);
FIELD(tickwheel_info, rings, 560, 8);
FIELD(tickwheel_info, name, 568, 32);
FIELD(tickwheel_info, reserved, 600, 40);

STRUCT(tickwheel_event, 48);
FIELD(tickwheel_event, id, 0, 8);
FIELD(tickwheel_event, user_data, 8, 8);
FIELD(tickwheel_event, deadline_ns, 16, 8);
FIELD(tickwheel_event, count, 24, 8);
FIELD(tickwheel_event, flags, 32, 4);
FIELD(tickwheel_event, reserved, 36, 12);

STRUCT(tickwheel_map_header, 64);
FIELD(tickwheel_map_header, manual_ns, 0, 8);
FIELD(tickwheel_map_header, floor_ns, 8, 8);
FIELD(tickwheel_map_header, capacity, 16, 4);
FIELD(tickwheel_map_header, reserved, 20, 44);

STRUCT(tickwheel_cell, 16);
FIELD(tickwheel_cell, word, 0, 8);
FIELD(tickwheel_cell, tag, 8, 4);
FIELD(tickwheel_cell, reserved, 12, 4);

STRUCT(tickwheel_key_header, 128);
FIELD(tickwheel_key_header, manual_ns, 0, 8);
FIELD(tickwheel_key_header, next_look_ns, 8, 8);
FIELD(tickwheel_key_header, quiet_ns, 16, 8);
FIELD(tickwheel_key_header, lines_offset, 24, 8);
FIELD(tickwheel_key_header, marks_offset, 32, 32);
FIELD(tickwheel_key_header, marked, 64, 4);
FIELD(tickwheel_key_header, reserved, 68, 52);
FIELD(tickwheel_key_header, loop, 120, 8);

STRUCT(tickwheel_line, 128);
FIELD(tickwheel_line, word, 0, 120);
FIELD(tickwheel_line, bound, 120, 8);

STRUCT(tickwheel_ticket, 16);
FIELD(tickwheel_ticket, deadline_ns, 0, 8);
FIELD(tickwheel_ticket, key, 8, 4);
FIELD(tickwheel_ticket, flags, 12, 4);

VALUE(TICKWHEEL_DRIVEN, 0x20);
VALUE(TICKWHEEL_FEATURE_DRIVEN, 0x100);
VALUE(TICKWHEEL_FEATURE_SERVED, 0x200);
VALUE(TICKWHEEL_IOC_TAKE, 0xc020d720);
VALUE(TICKWHEEL_IOC_TRIM_KEYS, 0x4010d721);
VALUE(TICKWHEEL_TAKE_LOOK, 1);
VALUE(TICKWHEEL_TAKE_EARLY, 2);

STRUCT(tickwheel_take, 32);
FIELD(tickwheel_take, tickets, 0, 8);
FIELD(tickwheel_take, count, 8, 4);
FIELD(tickwheel_take, flags, 12, 4);
FIELD(tickwheel_take, done_ns, 16, 8);
FIELD(tickwheel_take, reserved, 24, 8);

STRUCT(tickwheel_key_range, 16);
FIELD(tickwheel_key_range, first, 0, 4);
FIELD(tickwheel_key_range, count, 4, 4);
FIELD(tickwheel_key_range, reserved, 8, 8);

VALUE(TICKWHEEL_JOBS, 0x10);
VALUE(TICKWHEEL_FEATURE_JOBS, 0x10);
VALUE(TICKWHEEL_FEATURE_FILE, 0x20);
VALUE(TICKWHEEL_FEATURE_WAIT, 0x40);
VALUE(TICKWHEEL_JOB_NAME_MAX, 255);
VALUE(TICKWHEEL_JOB_DATA_MAX, 4096);
VALUE(TICKWHEEL_IF_NEW, 4);
VALUE(TICKWHEEL_JOB_WAITING, 1);
VALUE(TICKWHEEL_JOB_DUE, 2);
VALUE(TICKWHEEL_JOB_RUNNING, 3);
VALUE(TICKWHEEL_JOB_PARKED, 4);
VALUE(TICKWHEEL_JOB_CANCELLED, 1);
VALUE(TICKWHEEL_JOB_BLOCKED, 2);
VALUE(TICKWHEEL_SUPER_MAGIC, 0x7469636b);
VALUE(TICKWHEEL_DEFAULT_FILE_TIMERS, 0x100000);
VALUE(TICKWHEEL_IOC_READ, 0xc020d70a);
VALUE(TICKWHEEL_IOC_JOB_PUT, 0x4050d710);
VALUE(TICKWHEEL_IOC_JOB_TAKE, 0xc030d711);
VALUE(TICKWHEEL_IOC_JOB_DONE, 0x4020d712);
VALUE(TICKWHEEL_IOC_JOB_RETRY, 0x4020d713);
VALUE(TICKWHEEL_IOC_JOB_RENEW, 0x4020d714);
VALUE(TICKWHEEL_IOC_JOB_CANCEL, 0x4020d715);
VALUE(TICKWHEEL_IOC_JOB_GET, 0x4020d716);
VALUE(TICKWHEEL_IOC_JOB_LIST, 0xc020d717);
VALUE(TICKWHEEL_IOC_JOB_INFO, 0x80c0d718);
VALUE(TICKWHEEL_IOC_WAKE, 0xd70b);

STRUCT(tickwheel_wait, 16);
FIELD(tickwheel_wait, timeout_ns, 0, 8);
FIELD(tickwheel_wait, interrupt, 8, 8);

STRUCT(tickwheel_read, 32);
FIELD(tickwheel_read, wait, 0, 16);
FIELD(tickwheel_read, buffer, 16, 8);
FIELD(tickwheel_read, size, 24, 4);
FIELD(tickwheel_read, reserved, 28, 4);

STRUCT(tickwheel_job_put, 80);
FIELD(tickwheel_job_put, name, 0, 8);
FIELD(tickwheel_job_put, data, 8, 8);
FIELD(tickwheel_job_put, name_size, 16, 4);
FIELD(tickwheel_job_put, data_size, 20, 4);
FIELD(tickwheel_job_put, when_ns, 24, 8);
FIELD(tickwheel_job_put, interval_ns, 32, 8);
FIELD(tickwheel_job_put, max_delay_ns, 40, 8);
FIELD(tickwheel_job_put, flags, 48, 4);
FIELD(tickwheel_job_put, attempts, 52, 4);
FIELD(tickwheel_job_put, count, 56, 8);
FIELD(tickwheel_job_put, next_ns, 64, 8);
FIELD(tickwheel_job_put, rule_size, 72, 4);
FIELD(tickwheel_job_put, reserved, 76, 4);

STRUCT(tickwheel_job, 4448);
FIELD(tickwheel_job, token, 0, 8);
FIELD(tickwheel_job, deadline_ns, 8, 8);
FIELD(tickwheel_job, interval_ns, 16, 8);
FIELD(tickwheel_job, count, 24, 8);
FIELD(tickwheel_job, next_ns, 32, 8);
FIELD(tickwheel_job, lease_ns, 40, 8);
FIELD(tickwheel_job, attempts, 48, 4);
FIELD(tickwheel_job, state, 52, 4);
FIELD(tickwheel_job, flags, 56, 4);
FIELD(tickwheel_job, pid, 60, 4);
FIELD(tickwheel_job, name_size, 64, 4);
FIELD(tickwheel_job, data_size, 68, 4);
FIELD(tickwheel_job, since_ns, 72, 8);
FIELD(tickwheel_job, rule_size, 80, 4);
FIELD(tickwheel_job, stamp, 84, 4);
FIELD(tickwheel_job, reserved, 88, 8);
FIELD(tickwheel_job, name, 96, 256);
FIELD(tickwheel_job, data, 352, 4096);

STRUCT(tickwheel_job_take, 48);
FIELD(tickwheel_job_take, wait, 0, 16);
FIELD(tickwheel_job_take, job, 16, 8);
FIELD(tickwheel_job_take, lease_ns, 24, 8);
FIELD(tickwheel_job_take, flags, 32, 4);
FIELD(tickwheel_job_take, reserved, 36, 12);

STRUCT(tickwheel_job_run, 32);
FIELD(tickwheel_job_run, token, 0, 8);
FIELD(tickwheel_job_run, ns, 8, 8);
FIELD(tickwheel_job_run, flags, 16, 4);
FIELD(tickwheel_job_run, reserved, 20, 12);

STRUCT(tickwheel_job_name, 32);
FIELD(tickwheel_job_name, name, 0, 8);
FIELD(tickwheel_job_name, job, 8, 8);
FIELD(tickwheel_job_name, name_size, 16, 4);
FIELD(tickwheel_job_name, flags, 20, 4);
FIELD(tickwheel_job_name, stamp, 24, 4);
FIELD(tickwheel_job_name, reserved, 28, 4);

STRUCT(tickwheel_job_info, 192);
FIELD(tickwheel_job_info, waiting, 0, 8);
FIELD(tickwheel_job_info, due, 8, 8);
FIELD(tickwheel_job_info, running, 16, 8);
FIELD(tickwheel_job_info, parked, 24, 8);
FIELD(tickwheel_job_info, bytes, 32, 8);
FIELD(tickwheel_job_info, oldest_due_ns, 40, 8);
FIELD(tickwheel_job_info, puts, 48, 8);
FIELD(tickwheel_job_info, takes, 56, 8);
FIELD(tickwheel_job_info, done, 64, 8);
FIELD(tickwheel_job_info, retries_asked, 72, 8);
FIELD(tickwheel_job_info, retries_death, 80, 8);
FIELD(tickwheel_job_info, retries_close, 88, 8);
FIELD(tickwheel_job_info, retries_lease, 96, 8);
FIELD(tickwheel_job_info, snoozes, 104, 8);
FIELD(tickwheel_job_info, superseded, 112, 8);
FIELD(tickwheel_job_info, skipped, 120, 8);
FIELD(tickwheel_job_info, failing, 128, 8);
FIELD(tickwheel_job_info, oldest_run_ns, 136, 8);
FIELD(tickwheel_job_info, paused, 144, 8);
FIELD(tickwheel_job_info, reserved, 152, 40);

STRUCT(tickwheel_job_end, 64);
FIELD(tickwheel_job_end, token, 0, 8);
FIELD(tickwheel_job_end, when_ns, 8, 8);
FIELD(tickwheel_job_end, reason, 16, 8);
FIELD(tickwheel_job_end, reason_size, 24, 4);
FIELD(tickwheel_job_end, flags, 28, 4);
FIELD(tickwheel_job_end, reserved, 32, 32);

STRUCT(tickwheel_job_failure, 288);
FIELD(tickwheel_job_failure, time_ns, 0, 8);
FIELD(tickwheel_job_failure, cause, 8, 4);
FIELD(tickwheel_job_failure, flags, 12, 4);
FIELD(tickwheel_job_failure, reserved, 16, 16);
FIELD(tickwheel_job_failure, reason, 32, 256);

STRUCT(tickwheel_job_move, 48);
FIELD(tickwheel_job_move, name, 0, 8);
FIELD(tickwheel_job_move, when_ns, 8, 8);
FIELD(tickwheel_job_move, name_size, 16, 4);
FIELD(tickwheel_job_move, flags, 20, 4);
FIELD(tickwheel_job_move, stamp, 24, 4);
FIELD(tickwheel_job_move, reserved, 28, 20);

STRUCT(tickwheel_job_plan, 32);
FIELD(tickwheel_job_plan, token, 0, 8);
FIELD(tickwheel_job_plan, next_ns, 8, 8);
FIELD(tickwheel_job_plan, count, 16, 8);
FIELD(tickwheel_job_plan, reserved, 24, 8);

STRUCT(tickwheel_job_pause, 16);
FIELD(tickwheel_job_pause, paused, 0, 4);
FIELD(tickwheel_job_pause, flags, 4, 4);
FIELD(tickwheel_job_pause, reserved, 8, 8);

VALUE(TICKWHEEL_IOC_JOB_PLAN, 0x4020d71e);
VALUE(TICKWHEEL_IOC_JOB_PAUSE, 0x4010d71f);
VALUE(TICKWHEEL_IF_SAME, 0x80);
VALUE(TICKWHEEL_JOB_RULE_MAX, 255);
VALUE(TICKWHEEL_SCHEDULE_DATA_MAX, 3840);

STRUCT(tickwheel_job_restore, 64);
FIELD(tickwheel_job_restore, jobs, 0, 8);
FIELD(tickwheel_job_restore, failure, 8, 8);
FIELD(tickwheel_job_restore, since_ns, 16, 8);
FIELD(tickwheel_job_restore, count, 24, 4);
FIELD(tickwheel_job_restore, flags, 28, 4);
FIELD(tickwheel_job_restore, reserved, 32, 32);

VALUE(TICKWHEEL_IOC_JOB_END, 0x4040d719);
VALUE(TICKWHEEL_IOC_JOB_MOVE, 0x4030d71a);
VALUE(TICKWHEEL_IOC_JOB_RERUN, 0x4030d71b);
VALUE(TICKWHEEL_IOC_JOB_FAILURE, 0x4020d71c);
VALUE(TICKWHEEL_IOC_JOB_RESTORE, 0x4040d71d);
VALUE(TICKWHEEL_FEATURE_JOB_END, 0x80);
VALUE(TICKWHEEL_JOB_REASON_MAX, 255);
VALUE(TICKWHEEL_ANY_DAY, 0x8);
VALUE(TICKWHEEL_IF_PARKED, 0x10);
VALUE(TICKWHEEL_SNOOZE, 0x20);
VALUE(TICKWHEEL_UNTIL_CLOSE, 0x200);
VALUE(TICKWHEEL_JOB_OLDER, 0x4);
VALUE(TICKWHEEL_JOB_NEWER, 0x8);
VALUE(TICKWHEEL_JOB_FAILED, 0x10);
VALUE(TICKWHEEL_JOB_LOST, 0x20);
VALUE(TICKWHEEL_JOB_LOST_TOGETHER, 0x40);
VALUE(TICKWHEEL_END_WAITS, 1);
VALUE(TICKWHEEL_END_PARKED, 2);
VALUE(TICKWHEEL_END_SKIPPED, 3);
VALUE(TICKWHEEL_END_CANCELLED, 4);
VALUE(TICKWHEEL_END_SUPERSEDED, 5);
VALUE(TICKWHEEL_CAUSE_DEATH, 1);
VALUE(TICKWHEEL_CAUSE_CLOSE, 2);
VALUE(TICKWHEEL_CAUSE_LEASE, 3);
VALUE(TICKWHEEL_CAUSE_ASKED, 4);
VALUE(TICKWHEEL_ANY_CLOCK, 0x1000);
VALUE(TICKWHEEL_FOLLOW, 0x2000);
VALUE(TICKWHEEL_ADDED_NAME_SIZE, 33);
static_assert(sizeof(struct tickwheel_policy) == 32, "tickwheel_policy");

VALUE(TICKWHEEL_REPLACE, 0x40);
VALUE(TICKWHEEL_NO_SYNC, 0x4000);
VALUE(TICKWHEEL_IOC_JOURNAL_INFO, 0x8040d730);
VALUE(TICKWHEEL_JOURNAL_NONE, 0);
VALUE(TICKWHEEL_JOURNAL_OK, 1);
VALUE(TICKWHEEL_JOURNAL_NO_WRITER, 2);
VALUE(TICKWHEEL_JOURNAL_FAILING, 3);
VALUE(TICKWHEEL_JOURNAL_FRESH, 0x1);
VALUE(TICKWHEEL_JOURNAL_SERVED, 0x2);
VALUE(TICKWHEEL_CHANGE_WHEEL, 1);
VALUE(TICKWHEEL_CHANGE_WHEEL_GONE, 2);
VALUE(TICKWHEEL_CHANGE_NAME, 3);
VALUE(TICKWHEEL_CHANGE_NAME_GONE, 4);
VALUE(TICKWHEEL_CHANGE_HAS_OLDER, 0x1);
VALUE(TICKWHEEL_CHANGE_MAX, 9216);
VALUE(TICKWHEEL_FEED_NOTE_SIZE, 64);
VALUE(TICKWHEEL_FEED_READY, 0x1);
VALUE(TICKWHEEL_FEED_WRITTEN, 0x2);
VALUE(TICKWHEEL_FEED_COPY, 0x4);
VALUE(TICKWHEEL_FEED_COPIED, 0x8);
VALUE(TICKWHEEL_FEED_END, 0x10);
VALUE(TICKWHEEL_IOC_FEED_ATTACH, 0x8060d731);
VALUE(TICKWHEEL_IOC_FEED_READ, 0xc050d732);
VALUE(TICKWHEEL_IOC_FEED_ACK, 0x4060d733);

STRUCT(tickwheel_journal_info, 64);
FIELD(tickwheel_journal_info, state, 0, 4);
FIELD(tickwheel_journal_info, flags, 4, 4);
FIELD(tickwheel_journal_info, error, 8, 4);
FIELD(tickwheel_journal_info, padding, 12, 4);
FIELD(tickwheel_journal_info, lag_ns, 16, 8);
FIELD(tickwheel_journal_info, commits, 24, 8);
FIELD(tickwheel_journal_info, store_bytes, 32, 8);
FIELD(tickwheel_journal_info, reserved, 40, 24);

STRUCT(tickwheel_change, 16);
FIELD(tickwheel_change, size, 0, 4);
FIELD(tickwheel_change, type, 4, 4);
FIELD(tickwheel_change, wheel, 8, 8);

STRUCT(tickwheel_wheel_change, 384);
FIELD(tickwheel_wheel_change, head, 0, 16);
FIELD(tickwheel_wheel_change, setup, 16, 64);
FIELD(tickwheel_wheel_change, now_ns, 80, 8);
FIELD(tickwheel_wheel_change, identity, 88, 24);
FIELD(tickwheel_wheel_change, uid, 112, 4);
FIELD(tickwheel_wheel_change, gid, 116, 4);
FIELD(tickwheel_wheel_change, mode, 120, 4);
FIELD(tickwheel_wheel_change, paused, 124, 4);
FIELD(tickwheel_wheel_change, name, 128, 256);

STRUCT(tickwheel_name_change, 88);
FIELD(tickwheel_name_change, head, 0, 16);
FIELD(tickwheel_name_change, deadline_ns, 16, 8);
FIELD(tickwheel_name_change, interval_ns, 24, 8);
FIELD(tickwheel_name_change, next_ns, 32, 8);
FIELD(tickwheel_name_change, since_ns, 40, 8);
FIELD(tickwheel_name_change, older_deadline_ns, 48, 8);
FIELD(tickwheel_name_change, failed_ns, 56, 8);
FIELD(tickwheel_name_change, count, 64, 4);
FIELD(tickwheel_name_change, attempts, 68, 4);
FIELD(tickwheel_name_change, older_attempts, 72, 4);
FIELD(tickwheel_name_change, data_size, 76, 2);
FIELD(tickwheel_name_change, older_data_size, 78, 2);
FIELD(tickwheel_name_change, name_size, 80, 1);
FIELD(tickwheel_name_change, reason_size, 81, 1);
FIELD(tickwheel_name_change, cause, 82, 1);
FIELD(tickwheel_name_change, flags, 83, 1);
FIELD(tickwheel_name_change, rule_size, 84, 1);
FIELD(tickwheel_name_change, reserved, 85, 3);
VALUE(offsetof(struct tickwheel_name_change, bytes), 88);

VALUE(sizeof(struct tickwheel_feed_attach), 96);
FIELD(tickwheel_feed_attach, note, 0, 64);
FIELD(tickwheel_feed_attach, flags, 64, 4);
FIELD(tickwheel_feed_attach, reserved, 68, 28);

STRUCT(tickwheel_feed_read, 80);
FIELD(tickwheel_feed_read, buffer, 0, 8);
FIELD(tickwheel_feed_read, size, 8, 4);
FIELD(tickwheel_feed_read, flags, 12, 4);
FIELD(tickwheel_feed_read, delay_ns, 16, 8);
FIELD(tickwheel_feed_read, linger_ns, 24, 8);
FIELD(tickwheel_feed_read, copy_bytes, 32, 8);
FIELD(tickwheel_feed_read, names, 40, 8);
FIELD(tickwheel_feed_read, bytes, 48, 8);
FIELD(tickwheel_feed_read, result, 56, 4);
FIELD(tickwheel_feed_read, reserved, 60, 20);

STRUCT(tickwheel_feed_ack, 96);
FIELD(tickwheel_feed_ack, note, 0, 64);
FIELD(tickwheel_feed_ack, store_bytes, 64, 8);
FIELD(tickwheel_feed_ack, flags, 72, 4);
FIELD(tickwheel_feed_ack, error, 76, 4);
FIELD(tickwheel_feed_ack, reserved, 80, 16);

/* The rest belongs to the library. Its config may grow at the end. */
VALUE(TICKWHEEL_NO_MAP, 0x100);
VALUE(TICKWHEEL_LOCAL, 0x400);
VALUE(TICKWHEEL_FALLBACK, 0x800);
FIELD(tickwheel_config, size, 0, 4);
FIELD(tickwheel_config, flags, 4, 4);
FIELD(tickwheel_config, tick_ns, 8, 8);
FIELD(tickwheel_config, max_timers, 16, 8);
FIELD(tickwheel_config, slots, 24, 4);
FIELD(tickwheel_config, levels, 28, 4);
FIELD(tickwheel_config, name, 32, 32);

/* Programs embed a timeout, so its size is fixed too. It starts with a pointer. */
VALUE(sizeof(struct tickwheel_timeout), sizeof(void *) + 24);
FIELD(tickwheel_timeout, callback, 0, sizeof(void *));
FIELD(tickwheel_timeout, period_ns, sizeof(void *), 8);
FIELD(tickwheel_timeout, key, sizeof(void *) + 16, 4);

/* A put starts with two pointers and a size, and grows into its reserved words. */
#define PUT_HEAD (3 * sizeof(void *))
VALUE(sizeof(struct tickwheel_put), PUT_HEAD + 96);
FIELD(tickwheel_put, name, 0, sizeof(void *));
FIELD(tickwheel_put, data, sizeof(void *), sizeof(void *));
FIELD(tickwheel_put, data_size, 2 * sizeof(void *), sizeof(size_t));
FIELD(tickwheel_put, when_ns, PUT_HEAD, 8);
FIELD(tickwheel_put, interval_ns, PUT_HEAD + 8, 8);
FIELD(tickwheel_put, max_delay_ns, PUT_HEAD + 16, 8);
FIELD(tickwheel_put, flags, PUT_HEAD + 24, 4);
FIELD(tickwheel_put, attempts, PUT_HEAD + 28, 4);
FIELD(tickwheel_put, count, PUT_HEAD + 32, 8);
FIELD(tickwheel_put, next_ns, PUT_HEAD + 40, 8);
FIELD(tickwheel_put, schedule, PUT_HEAD + 48, sizeof(void *));
FIELD(tickwheel_put, zone, PUT_HEAD + 48 + sizeof(void *), sizeof(void *));
