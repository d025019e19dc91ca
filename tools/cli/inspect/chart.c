// SPDX-License-Identifier: GPL-2.0
/* This file draws the charts of "tickwheel show": occupancy, jobs and lateness. */
#include <string.h>

#include "inspect/chart.h"

#define STRIP_WIDTH	64
#define BAR_WIDTH	24
#define HEIGHTS		8

static const char *const glyphs[2][HEIGHTS + 1] = {
	{ " ", ".", ":", "-", "=", "+", "*", "%", "#" },
	{ " ", "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588" },
};

/* Scales @value to 0..@full. It rounds up, so that one timer shows beside a million. */
static unsigned int scale(uint64_t value, uint64_t peak, unsigned int full)
{
	return value ? (value * full - 1) / peak + 1 : 0;
}

/*
 * Draws a level as a strip of columns, and marks its current slot. @slots and STRIP_WIDTH are both
 * powers of two, so the larger is always a multiple of the smaller.
 */
static void draw_level(const struct style *style, const struct level *level, uint32_t slots)
{
	uint32_t groups = slots < STRIP_WIDTH ? slots : STRIP_WIDTH, width = STRIP_WIDTH / groups;
	uint64_t sums[STRIP_WIDTH] = { 0 }, peak = 0;

	for (uint32_t slot = 0; slot < slots; slot++) {
		uint64_t *sum = &sums[slot * groups / slots];

		*sum += level->slots[slot];
		if (*sum > peak)
			peak = *sum;
	}

	print("  |%s", style->bar);
	for (uint32_t column = 0; column < STRIP_WIDTH; column++) {
		bool gap = width > 2 && column % width == width - 1;

		print("%s", glyphs[style->unicode][gap ? 0 :
		      scale(sums[column / width], peak, HEIGHTS)]);
	}
	print("%s|", style->plain);
	if (peak)
		print(" peak %s", view_count(peak).text);
	print("\n   %*s%s^%s slot %u\n", (int)(level->cursor * STRIP_WIDTH / slots), "",
	      style->cursor, style->plain, level->cursor);
}

void chart_occupancy(const struct style *style, const struct tickwheel_info *info,
		     const struct occupancy *occupancy)
{
	print("\n");
	for (uint32_t i = 0; i < info->levels; i++) {
		const struct level *level = &occupancy->levels[i];

		print("%slevel %u%s: %s%s a slot, timers %s", style->bold, i, style->plain,
		      level->slot_ns == TICKWHEEL_NEVER ? "over " : "",
		      duration_rough(level->slot_ns).text, view_count(level->timers).text);
		if (i + 1 == info->levels && occupancy->later_rounds)
			print(" (%s in later rounds)", view_count(occupancy->later_rounds).text);
		print("\n");
		draw_level(style, level, info->slots);
	}
	print("in no level: overdue %s, idle %s, never due %s\n",
	      view_count(occupancy->overdue).text, view_count(occupancy->idle).text,
	      view_count(occupancy->never).text);
}

/* Draws the bar for @values[@index], scaled to the largest of the @count values. */
static void draw_bar(const struct style *style, const __u64 *values, size_t count, size_t index,
		     bool pad)
{
	unsigned int length;
	uint64_t peak = 0;

	for (size_t i = 0; i < count; i++)
		if (values[i] > peak)
			peak = values[i];
	length = scale(values[index], peak, BAR_WIDTH);

	print(" %6s |%s", view_count(values[index]).text, style->bar);
	for (unsigned int i = 0; i < length; i++)
		print("%s", glyphs[style->unicode][HEIGHTS]);
	print("%s%*s", style->plain, pad ? BAR_WIDTH - length : 0, "");
}

void chart_jobs(const struct style *style, const struct tickwheel_job_info *info,
		const struct job_spans *spans)
{
	static const char *const states[] = { "parked", "running", "due" };
	__u64 values[ARRAY_SIZE(states) + JOB_SPANS] = { info->parked, info->running, info->due };

	memcpy(values + ARRAY_SIZE(states), spans->counts, sizeof(spans->counts));
	print("\n%sjobs, by the time left%s\n", style->bold, style->plain);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		size_t span = i - ARRAY_SIZE(states);
		bool open_ended = span == JOB_SPANS - 1;

		if (i < ARRAY_SIZE(states))
			print("  %-9s", states[i]);
		else
			print("  %2s %-6s", open_ended ? ">=" : "<",
			      duration_rough(job_span_ns[span - open_ended]).text);
		draw_bar(style, values, ARRAY_SIZE(values), i, false);
		print("\n");
	}
}

void chart_lateness(const struct style *style, const struct tickwheel_info *info)
{
	int first = TICKWHEEL_LATENESS_BINS, last = -1;

	for (int bin = 0; bin < TICKWHEEL_LATENESS_BINS; bin++) {
		if (!info->kernel_lateness.bins[bin] && !info->reader_lateness.bins[bin])
			continue;
		if (last < 0)
			first = bin;
		last = bin;
	}
	if (last < 0) {
		print("\nlateness: no timer has fallen due yet\n");
		return;
	}

	print("\n%s%-11s %-32s %s%s\n", style->bold, "lateness", "kernel: tick until found due",
	      "reader: tick until read", style->plain);
	for (int bin = first; bin <= last; bin++) {
		bool open_ended = bin == TICKWHEEL_LATENESS_BINS - 1;

		print("  %2s %-6s", open_ended ? ">=" : "<",
		      duration_rough(NS_PER_US << (bin - open_ended)).text);
		draw_bar(style, info->kernel_lateness.bins, TICKWHEEL_LATENESS_BINS, bin, true);
		draw_bar(style, info->reader_lateness.bins, TICKWHEEL_LATENESS_BINS, bin, false);
		print("\n");
	}
}
