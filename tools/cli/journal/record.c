// SPDX-License-Identifier: GPL-2.0
/*
 * Turns changes into records and back. Numbers are LEB128, which keeps the store smaller than
 * the same jobs in a saved file.
 *
 * The checksum starts from a seed, which only the store's owner knows. A reader that has
 * met damage searches for the next record, and must not find one that was planted in a job's data.
 */
#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "journal/record.h"
#include "util/text.h"

#define MAGIC		"tickwheel journal\n"
#define CHECKSUM_SIZE	4

/* These bits of a name's record say which of its parts are there. */
#define HAS_PERIOD	0x1
#define HAS_OLDER	0x2
#define HAS_FAILURE	0x4
#define LOST_TOGETHER	0x8
#define HAS_RULE	0x10

/* This bit is added to a wheel's set-up flags. */
#define IS_PAUSED	0x80000000

static uint8_t *put_number(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = value | 0x80;
	*to++ = value;
	return to;
}

/* Adding one makes "never", which is common, the shortest time. */
static uint8_t *put_time(uint8_t *to, uint64_t ns)
{
	return put_number(to, (ns + 1) & TICKWHEEL_NEVER);
}

/* Moves *@from past the text. */
static uint8_t *put_text(uint8_t *to, const char **from, size_t size)
{
	to = mempcpy(put_number(to, size), *from, size);
	*from += size;
	return to;
}

size_t record_seal(uint8_t *record, uint32_t seed, unsigned int type, size_t size)
{
	uint32_t checksum;

	record[4] = size;
	record[5] = size >> 8;
	record[6] = type;
	size += RECORD_HEAD_SIZE;
	checksum = htole32(crc32(seed, record + CHECKSUM_SIZE, size - CHECKSUM_SIZE));
	memcpy(record, &checksum, CHECKSUM_SIZE);
	return size;
}

static size_t seal_up_to(uint8_t *record, uint32_t seed, unsigned int type, const uint8_t *end)
{
	return record_seal(record, seed, type, end - record - RECORD_HEAD_SIZE);
}

size_t record_write_start(uint8_t *to, uint32_t seed, uint64_t previous_size)
{
	uint8_t *end = mempcpy(to + RECORD_HEAD_SIZE, MAGIC, strlen(MAGIC));

	end = put_number(end, RECORD_VERSION);
	return seal_up_to(to, seed, RECORD_START, put_number(end, previous_size));
}

size_t record_write_commit(uint8_t *to, uint32_t seed, const struct record_commit *commit)
{
	uint8_t *end = put_number(to + RECORD_HEAD_SIZE, commit->offset);

	return seal_up_to(to, seed, RECORD_COMMIT, put_number(end, commit->first_file));
}

static uint8_t *put_wheel(uint8_t *to, const struct tickwheel_wheel_change *wheel)
{
	const char *name = wheel->name;

	to = put_text(to, &name, strlen(name));
	to = put_number(to, wheel->uid);
	to = put_number(to, wheel->gid);
	to = put_number(to, wheel->mode);
	to = put_number(to, wheel->setup.flags | (wheel->paused ? IS_PAUSED : 0));
	to = put_number(to, wheel->setup.tick_ns);
	to = put_number(to, wheel->setup.slots);
	to = put_number(to, wheel->setup.levels);
	to = put_number(to, wheel->setup.max_timers);
	to = put_time(to, wheel->now_ns);
	for (size_t i = 0; wheel->identity[0] && i < ARRAY_SIZE(wheel->identity); i++)
		to = put_number(to, wheel->identity[i]);
	return to;
}

static uint8_t *put_name(uint8_t *to, const struct tickwheel_name_change *name)
{
	unsigned int parts = (name->interval_ns || name->rule_size ? HAS_PERIOD : 0) |
			     (name->rule_size ? HAS_RULE : 0) |
			     (name->flags & TICKWHEEL_CHANGE_HAS_OLDER ? HAS_OLDER : 0) |
			     (name->cause ? HAS_FAILURE : 0) |
			     (name->flags & TICKWHEEL_JOB_LOST_TOGETHER ? LOST_TOGETHER : 0);
	const char *text = name->bytes;

	to = put_text(to, &text, name->name_size);
	if (name->head.type == TICKWHEEL_CHANGE_NAME_GONE)
		return to;
	to = put_number(to, parts);
	to = put_time(to, name->deadline_ns);
	to = put_time(to, name->since_ns);
	to = put_number(to, name->attempts);
	to = put_text(to, &text, name->data_size);
	if (parts & HAS_RULE)
		to = put_text(to, &text, name->rule_size);
	if (parts & HAS_PERIOD) {
		to = put_number(to, name->interval_ns);
		to = put_time(to, name->next_ns);
		to = put_number(to, name->count);
	}
	if (parts & HAS_OLDER) {
		to = put_time(to, name->older_deadline_ns);
		to = put_number(to, name->older_attempts);
		to = put_text(to, &text, name->older_data_size);
	}
	if (parts & HAS_FAILURE) {
		to = put_time(to, name->failed_ns);
		to = put_number(to, name->cause);
		to = put_text(to, &text, name->reason_size);
	}
	return to;
}

size_t record_write_change(uint8_t *to, uint32_t seed, const struct tickwheel_change *change)
{
	uint8_t *end = put_number(to + RECORD_HEAD_SIZE, change->wheel);

	if (change->type == TICKWHEEL_CHANGE_WHEEL)
		end = put_wheel(end, (const void *)change);
	else if (change->type != TICKWHEEL_CHANGE_WHEEL_GONE)
		end = put_name(end, (const void *)change);
	return seal_up_to(to, seed, change->type, end);
}

bool record_check(const uint8_t *at, size_t size, uint32_t seed, struct record *record)
{
	uint32_t checksum;

	if (size < RECORD_HEAD_SIZE)
		return false;
	*record = (struct record){ at[6], at + RECORD_HEAD_SIZE, at[4] | at[5] << 8 };
	if (!record->type || record->type > RECORD_COMMIT ||
	    RECORD_HEAD_SIZE + record->size > (size < RECORD_MAX ? size : RECORD_MAX))
		return false;
	memcpy(&checksum, at, CHECKSUM_SIZE);
	return le32toh(checksum) ==
	       crc32(seed, at + CHECKSUM_SIZE, RECORD_HEAD_SIZE + record->size - CHECKSUM_SIZE);
}

/* Once a field is bad, the rest read as zero. So a payload is checked once, at its end. */
struct parser {
	const uint8_t *at, *end;
	bool bad;
};

static struct parser parser_of(const struct record *record)
{
	return (struct parser){ record->payload, record->payload + record->size, false };
}

static uint64_t take_number(struct parser *parser, uint64_t most)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && parser->at < parser->end; shift += 7) {
		uint8_t byte = *parser->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (value <= most)
			return value;
		break;
	}
	parser->bad = true;
	parser->at = parser->end;
	return 0;
}

static uint64_t take_time(struct parser *parser)
{
	return (take_number(parser, TICKWHEEL_NEVER) - 1) & TICKWHEEL_NEVER;
}

/* Moves *@to past the text, and returns its size. */
static size_t take_text(struct parser *parser, char **to, size_t most)
{
	size_t size = take_number(parser, most);

	if (size > (size_t)(parser->end - parser->at)) {
		parser->bad = true;
		return 0;
	}
	*to = mempcpy(*to, parser->at, size);
	parser->at += size;
	return size;
}

/* A name or a rule is not empty, and has no NUL. */
static size_t take_name(struct parser *parser, char **to)
{
	size_t size = take_text(parser, to, TICKWHEEL_JOB_NAME_MAX);

	parser->bad |= !size || memchr(*to - size, '\0', size);
	return size;
}

static bool is_whole(const struct parser *parser)
{
	return !parser->bad && parser->at == parser->end;
}

/* Only the version is read from a file of another version. */
bool record_read_start(const struct record *record, struct record_start *start)
{
	struct parser parser = parser_of(record);

	if (record->type != RECORD_START || record->size < strlen(MAGIC) ||
	    memcmp(parser.at, MAGIC, strlen(MAGIC)))
		return false;
	parser.at += strlen(MAGIC);
	*start = (struct record_start){ .version = take_number(&parser, UINT64_MAX) };
	if (start->version != RECORD_VERSION)
		return !parser.bad;
	start->previous_size = take_number(&parser, INT64_MAX);
	return is_whole(&parser);
}

bool record_read_commit(const struct record *record, struct record_commit *commit)
{
	struct parser parser = parser_of(record);

	if (record->type != RECORD_COMMIT)
		return false;
	commit->offset = take_number(&parser, INT64_MAX);
	commit->first_file = take_number(&parser, UINT64_MAX);
	return is_whole(&parser);
}

static void take_wheel(struct parser *parser, struct tickwheel_wheel_change *wheel)
{
	char *name = wheel->name;

	take_name(parser, &name);
	parser->bad |= strchr(wheel->name, '/') || !strcmp(wheel->name, ".") ||
		       !strcmp(wheel->name, "..");
	wheel->uid = take_number(parser, UINT32_MAX - 1);
	wheel->gid = take_number(parser, UINT32_MAX - 1);
	wheel->mode = take_number(parser, 07777);
	wheel->setup.flags = take_number(parser, UINT32_MAX);
	wheel->paused = !!(wheel->setup.flags & IS_PAUSED);
	wheel->setup.flags &= ~IS_PAUSED;
	wheel->setup.tick_ns = take_number(parser, TICKWHEEL_MAX_TICK_NS);
	wheel->setup.slots = take_number(parser, TICKWHEEL_MAX_SLOTS);
	wheel->setup.levels = take_number(parser, TICKWHEEL_MAX_LEVELS);
	wheel->setup.max_timers = take_number(parser, TICKWHEEL_MAX_TIMERS);
	wheel->now_ns = take_time(parser);
	if (parser->at == parser->end)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(wheel->identity); i++)
		wheel->identity[i] = take_number(parser, UINT64_MAX);
}

static void take_jobs(struct parser *parser, struct tickwheel_name_change *name, char *text)
{
	unsigned int parts = take_number(parser, 2 * HAS_RULE - 1);

	name->flags = (parts & HAS_OLDER ? TICKWHEEL_CHANGE_HAS_OLDER : 0) |
		      (parts & LOST_TOGETHER ? TICKWHEEL_JOB_LOST_TOGETHER : 0);
	name->deadline_ns = take_time(parser);
	name->since_ns = take_time(parser);
	name->attempts = take_number(parser, UINT32_MAX);
	name->data_size = take_text(parser, &text, parts & HAS_RULE ? TICKWHEEL_SCHEDULE_DATA_MAX :
								      TICKWHEEL_JOB_DATA_MAX);
	if (parts & HAS_RULE)
		name->rule_size = take_name(parser, &text);
	if (parts & HAS_PERIOD) {
		name->interval_ns = take_number(parser, TICKWHEEL_NEVER);
		name->next_ns = take_time(parser);
		name->count = take_number(parser, UINT32_MAX);
	}
	if (parts & HAS_OLDER) {
		name->older_deadline_ns = take_time(parser);
		name->older_attempts = take_number(parser, UINT32_MAX);
		name->older_data_size = take_text(parser, &text, TICKWHEEL_JOB_DATA_MAX);
	}
	if (parts & HAS_FAILURE) {
		name->failed_ns = take_time(parser);
		name->cause = take_number(parser, TICKWHEEL_CAUSE_ASKED);
		name->reason_size = take_text(parser, &text, TICKWHEEL_JOB_REASON_MAX);
	}
}

bool record_read_change(const struct record *record, union change *change)
{
	struct parser parser = parser_of(record);
	char *text = change->name.bytes;

	if (record->type > TICKWHEEL_CHANGE_NAME_GONE)
		return false;
	if (record->type == TICKWHEEL_CHANGE_WHEEL)
		memset(&change->wheel, 0, sizeof(change->wheel));
	else
		memset(&change->name, 0, sizeof(change->name));
	change->head.type = record->type;
	change->head.wheel = take_number(&parser, UINT64_MAX);

	if (record->type == TICKWHEEL_CHANGE_WHEEL)
		take_wheel(&parser, &change->wheel);
	else if (record->type != TICKWHEEL_CHANGE_WHEEL_GONE)
		change->name.name_size = take_name(&parser, &text);
	if (record->type == TICKWHEEL_CHANGE_NAME)
		take_jobs(&parser, &change->name, text);
	return is_whole(&parser);
}
