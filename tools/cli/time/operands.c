// SPDX-License-Identifier: GPL-2.0
/* Groups the words of a command line into times, each as long as it can be. */
#include <ctype.h>
#include <stdlib.h>

#include "time/clock.h"
#include "time/operands.h"

/* No time has more words than this. JavaScript's dates are the longest. */
#define MAX_WORDS	12

struct parser {
	const struct options *options;
	bool period;
};

static char *join(char **words, int count)
{
	size_t size = 0;
	char *text, *end;

	for (int i = 0; i < count; i++)
		size += strlen(words[i]) + 1;
	text = must_have(malloc(size));
	end = stpcpy(text, words[0]);
	for (int i = 1; i < count; i++)
		end = stpcpy(stpcpy(end, " "), words[i]);
	return text;
}

static int parse(const struct parser *parser, const char *text, struct when *when, const char **why)
{
	*when = (struct when){ .kind = WHEN_DELAY };
	if (parser->period)
		return duration_parse(text_of(text), &when->ns, why);
	return when_parse(text_of(text), parser->options->config.flags & CLOCK_FLAGS, when, why);
}

/* "1m" is a whole timer, whatever follows it. "1", "1m," and a date may go on. */
static bool is_whole(const struct parser *parser, const char *word)
{
	struct when when;
	const char *why;

	return !parse(parser, word, &when, &why) && when.kind != WHEN_DATE &&
	       !isdigit((unsigned char)word[strlen(word) - 1]);
}

/* A word that cannot begin a time, such as an unknown unit, is an error in the time before it. */
static bool is_stray(const struct parser *parser, const char *word)
{
	struct when when;
	const char *why;

	return isalpha((unsigned char)word[0]) && parse(parser, word, &when, &why);
}

static _Noreturn void refuse(const struct parser *parser, char **words, int count, int most)
{
	struct when when;
	const char *why;
	char *text;

	while (count < most && is_stray(parser, words[count]))
		count++;
	text = join(words, count);
	parse(parser, text, &when, &why);
	usage_error(parser->options->command, "'%s': %s", text, why);
}

/* Returns how many words could be part of the first time. A word such as "never" stands alone. */
static int most_words(const struct parser *parser, char **words, int left)
{
	int count = 1;

	if (!parser->period && is_whole(parser, words[0]))
		return 1;
	while (count < left && count < MAX_WORDS &&
	       !(isalpha((unsigned char)words[count][0]) && is_whole(parser, words[count])))
		count++;
	return count;
}

/* Takes the longest run of words that makes one time, and returns its length. */
static int take_operand(const struct parser *parser, char **words, int left,
			struct operand *operand)
{
	int most = most_words(parser, words, left);
	const char *why;

	for (int count = most; count; count--) {
		operand->text = join(words, count);
		if (parse(parser, operand->text, &operand->when, &why)) {
			free(operand->text);
			continue;
		}
		if (count < most && is_stray(parser, words[count]))
			refuse(parser, words, count + 1, most);
		return count;
	}
	refuse(parser, words, 1, most);
}

/*
 * sleep(1) adds up "1h 30m", where this command would make two timers, and so end half an
 * hour early. The manual clock does not wait, so there the words can only mean two timers.
 */
static void refuse_split_duration(const struct parser *parser, const struct operand *first,
				  const struct operand *second)
{
	struct when when;
	const char *why;
	char *text;

	if (parser->options->config.flags & TICKWHEEL_CLOCK_MANUAL ||
	    first->when.ns < 60 * NS_PER_S || second->when.ns >= first->when.ns)
		return;
	text = join((char *[]){ first->text, second->text }, 2);
	if (!parse(parser, text, &when, &why) && when.kind == WHEN_DELAY)
		usage_error(parser->options->command,
			    "'%s' is ambiguous; quote it for one timer, or write %s %s for two",
			    text, second->text, first->text);
	free(text);
}

size_t operands_parse(const struct options *options, bool period, struct operand **operands)
{
	const struct parser parser = { options, period };
	char **words = options->operands, **end = words + options->operand_count;
	size_t count = 0;

	*operands = must_have(calloc(options->operand_count, sizeof(**operands)));
	while (words < end) {
		struct operand *operand = &(*operands)[count++];

		if (period && count > 1)
			usage_error(options->command, "unexpected '%s'", words[0]);
		words += take_operand(&parser, words, end - words, operand);
		if (period && !operand->when.ns)
			usage_error(options->command, "'%s': a period must be above zero",
				    operand->text);
		if (count > 1)
			refuse_split_duration(&parser, operand - 1, operand);
	}
	return count;
}
