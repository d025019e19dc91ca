// SPDX-License-Identifier: GPL-2.0
/* This file holds what "list" and "show" share: terminal styles, --watch and short numbers. */
#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inspect/view.h"
#include "wheel/journal.h"

static bool is_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(term && !strcmp(term, "dumb"));
}

static struct style choose_style(void)
{
	struct style style = { "", "", "", "", false };
	const char *no_color = getenv("NO_COLOR");

	if (is_terminal() && !(no_color && no_color[0]))
		style = (struct style){ "\033[1m", "\033[36m", "\033[1;33m", "\033[0m", false };
	setlocale(LC_CTYPE, "");
	style.unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
	return style;
}

void view_run(const struct options *options, void (*draw)(const struct view *view))
{
	struct view view = { .options = options, .style = choose_style() };

	for (; !output_closed(); view.frame++) {
		if (options->watch_ns && !options->json)
			print("%s", is_terminal() ? "\033[H\033[2J" : view.frame ? "\n" : "");
		draw(&view);
		output_drain();
		if (!options->watch_ns)
			break;
		output_wait(-1, -1, options->watch_ns / NS_PER_MS);
	}
}

static struct label scaled(uint64_t number, uint64_t exact_below, double step, const char *prefixes)
{
	double value = number / step;
	struct label label;

	for (; value >= 999.5; prefixes++)
		value /= step;
	if (number < exact_below)
		snprintf(label.text, sizeof(label.text), "%" PRIu64, number);
	else
		snprintf(label.text, sizeof(label.text), "%.3g%c", value, *prefixes);
	return label;
}

struct label view_count(uint64_t count)
{
	return scaled(count, 1000000, 1000, "kMGTPE");
}

struct label view_bytes(uint64_t bytes)
{
	return scaled(bytes, 1024, 1024, "KMGTPE");
}

void view_print_holder(const struct holder *holder, int width)
{
	char line[COLUMNS], escaped[TEXT_ESCAPED_SIZE(COLUMNS)];
	struct text text;

	snprintf(line, sizeof(line), "%d:%d %s", holder->pid, holder->fd, holder->command);
	/* Clipping by bytes is safe, since no character takes more columns than it has bytes. */
	text = text_clip(text_of(text_escape(escaped, text_of(line), false)), width);
	print("%.*s", (int)text.len, text.at);
}

void view_print_journal(const struct tickwheel_journal_info *journal)
{
	struct trouble trouble = trouble_of_journal(journal);

	print("%s%s%s", journal->state == TICKWHEEL_JOURNAL_NONE ? "only in memory" : "journalled",
	      trouble.cause[0] ? ", but " : "", trouble.cause);
}
