// SPDX-License-Identifier: MIT
/*
 * Reads the bytes of a TZif file (RFC 8536), and finds the offset at an instant.
 *
 * A file has a header and a block with 32-bit times, which we skip; the same again with 64-bit
 * times; and a footer between two newlines. A block has the times of the transitions, a type's
 * index for each, and the types, each of which begins with its offset. We need none of the rest.
 */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tzif.h"

#define HEADER_SIZE	44
#define TYPE_SIZE	6
#define FOOTER_SIZE	128

/* No calculation looks back as far as this, so spans that end earlier are dropped. */
#define LONG_AGO	(-7 * CIVIL_DAY)

struct block {
	uint32_t time_count, type_count, leap_count;
	const uint8_t *times, *indexes, *types, *end;
};

static uint32_t read_32(const uint8_t *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return be32toh(value);
}

static int64_t read_64(const uint8_t *at)
{
	return (uint64_t)read_32(at) << 32 | read_32(at + 4);
}

static bool find_block(const uint8_t *at, const uint8_t *end, uint64_t time_size,
		       struct block *block)
{
	uint64_t size;

	if (end - at < HEADER_SIZE || memcmp(at, "TZif", 4) || at[4] < '2')
		return false;
	block->leap_count = read_32(at + 28);
	block->time_count = read_32(at + 32);
	block->type_count = read_32(at + 36);
	size = HEADER_SIZE + block->time_count * (time_size + 1) +
	       (uint64_t)block->type_count * TYPE_SIZE + block->leap_count * (time_size + 4) +
	       read_32(at + 20) + read_32(at + 24) + read_32(at + 40);
	if (size > (uint64_t)(end - at))
		return false;
	block->times = at + HEADER_SIZE;
	block->indexes = block->times + block->time_count * time_size;
	block->types = block->indexes + block->time_count;
	block->end = at + size;
	return true;
}

static bool read_offset(const struct block *block, unsigned int type, int32_t *offset)
{
	if (type >= block->type_count)
		return false;
	*offset = read_32(block->types + type * TYPE_SIZE);
	return *offset >= -ZONE_MAX_OFFSET && *offset <= ZONE_MAX_OFFSET;
}

/* Each transition ends a span. The last offset stays for good, unless a footer says otherwise. */
static bool read_spans(const struct block *block, struct twl_zone *zone)
{
	int64_t previous = INT64_MIN;
	int32_t offset;

	if (!read_offset(block, 0, &offset))
		return false;
	for (size_t i = 0; i < block->time_count; i++) {
		struct twl_span span = { read_64(block->times + 8 * i), offset };

		if ((i && span.end <= previous) || !read_offset(block, block->indexes[i], &offset))
			return false;
		if (span.end > LONG_AGO)
			zone->spans[zone->span_count++] = span;
		previous = span.end;
	}
	zone->footer.standard = offset;
	zone->footer.summer = offset;
	return true;
}

static bool read_footer(const uint8_t *at, const uint8_t *end, struct twl_footer *footer)
{
	const uint8_t *newline = at < end && *at++ == '\n' ? memchr(at, '\n', end - at) : NULL;
	char string[FOOTER_SIZE] = "";

	if (!newline || newline - at >= FOOTER_SIZE)
		return false;
	memcpy(string, at, newline - at);
	return newline == at || twl_footer_parse(string, footer);
}

int twl_tzif_parse(const uint8_t *bytes, size_t size, struct twl_zone **zone)
{
	const uint8_t *end = bytes + size;
	struct twl_zone *made;
	struct block block;

	/* The times of a file with leap seconds are not those of the system's clock. */
	if (!find_block(bytes, end, 4, &block) || !find_block(block.end, end, 8, &block) ||
	    block.leap_count)
		return -EBADMSG;
	made = calloc(1, sizeof(*made) + block.time_count * sizeof(made->spans[0]));
	if (!made)
		return -ENOMEM;
	if (!read_spans(&block, made) || !read_footer(block.end, end, &made->footer)) {
		free(made);
		return -EBADMSG;
	}
	*zone = made;
	return 0;
}

struct twl_span twl_zone_span(const struct twl_zone *zone, int64_t time)
{
	size_t low = 0, high = zone->span_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (zone->spans[middle].end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low < zone->span_count ? zone->spans[low] : twl_footer_span(&zone->footer, time);
}
