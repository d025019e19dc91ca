// SPDX-License-Identifier: GPL-2.0
/* Prints the result of a measurement as one line of text or JSON. */
#include <stdio.h>

#include "loop.h"

/* Every name is one of the program's own, so none needs escaping. */
static void record_word(const char *key, const char *word)
{
	printf(opt.json ? ",\"%s\":\"%s\"" : " %s=%s", key, word);
}

void record_count(const char *key, u64 value)
{
	printf(opt.json ? ",\"%s\":%llu" : " %s=%llu", key, (unsigned long long)value);
}

void record_real(const char *key, double value)
{
	printf(opt.json ? ",\"%s\":%.2f" : " %s=%.1f", key, value);
}

void record_begin(const char *workload, const char *variant, u64 ns, u64 ops)
{
	printf(opt.json ? "{\"workload\":\"%s\",\"impl\":\"%s\",\"timers\":%u,\"ns_per_op\":%.2f" :
			  "%-9s %-31s %8u timers %10.1f ns/op ",
	       workload, loop.impl->name, opt.timers, (double)ns / larger(ops, 1));
	if (variant)
		record_word("variant", variant);
	record_count("ops", ops);
	if (!opt.json)
		return;
	record_count("prefetch", opt.prefetch);
	record_count("threaded", opt.threaded);
	record_count("batch", opt.batch);
	record_count("tick_ns", opt.tick);
	record_count("slots", opt.slots);
	record_count("levels", opt.levels);
}

void record_end(void)
{
	if (opt.json && loop.keys && loop.impl->describe)
		loop.impl->describe();
	puts(opt.json ? "}" : "");
	if (fflush(stdout))
		err(1, "standard output");
}
