/* SPDX-License-Identifier: GPL-2.0 */
/* Running the tickwheel command as its users do. What these return is never freed. */
#ifndef SELFTEST_PROCESS_H
#define SELFTEST_PROCESS_H

#include "wheel.h"

#define NOBODY	65534

struct process {
	pid_t pid;
	int in, out;		/* pipes */
	int err;		/* a file */
};

struct outcome {
	int status;
	char *out, *err;
};

/* With TW_HOME=local, the command gets --local, and there may be no module and no root. */
bool home_is_local(void);

/* A case that is skipped there. */
#define MODULE_TEST(name)			\
	static void name##_body(void);		\
	TEST(name)				\
	{					\
		if (home_is_local())		\
			skip();			\
		name##_body();			\
	}					\
	static void name##_body(void)

/* @prepare runs in the child just before exec, and may be NULL. Spaces separate the arguments. */
struct process process_start(void (*prepare)(void), const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void process_write(struct process *process, const char *bytes, size_t len);
void process_send(struct process *process, const char *text);
/* The next line of output without its end, good until the next call. */
const char *process_line(struct process *process);
/* Sends a sync and expects its plain echo as the next line. */
void process_sync(struct process *process);
/* Stops reading its output. */
void process_hang_up(struct process *process);
/* Ends the input and takes the rest of the output. */
struct outcome process_finish(struct process *process);
struct outcome process_kill(struct process *process, int signal);

/* A pipe with these options, each after a space, that has run @lines and printed nothing. */
struct process pipe_start(void (*prepare)(void), const char *options, const char *lines);

/* Writes all of @input before reading anything. */
struct outcome run(const char *arguments, const char *input);
struct outcome run_prepared(void (*prepare)(void), const char *arguments);
/* What it writes to a terminal that is its descriptor @fd. */
const char *run_on_terminal(int fd, const char *arguments);

/* Status 0, exactly this output, and nothing on standard error. */
void assert_success(struct outcome outcome, const char *out);
/* Status 1, and @cause on standard error. */
void assert_failure(struct outcome outcome, const char *cause);

/* A failure prints both strings. */
const char *found_or_whole(const char *text, const char *part);
#define assert_has(text, ...)	assert_string_equal(found_or_whole(text, __VA_ARGS__), __VA_ARGS__)

size_t occurrences(const char *text, const char *part);
/* The number after the first "@key": in @json. */
uint64_t json_number(const char *json, const char *key);

/* The path, good in child processes too, of a file that goes when the case ends. */
const char *file_of(const char *text);

/* A new path in a directory that goes when the program ends. */
const char *scratch_path(void);
void file_put(const char *path, const char *text);

/* A visit does as "echo >fifo" does; with O_NONBLOCK, it fails if there is no reader. */
const char *fifo_make(void);
void fifo_visit(const char *fifo, const char *text, int flags);

/* A time on the real-time clock, as a dump writes it. */
const char *date_of(uint64_t ns);

char *text_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* @count lines, each with its index in place of the 000000 in @line. */
char *script(const char *line, int count);

/* For use as @prepare. The last lets no file grow beyond 1000 bytes. */
void become_nobody(void);
void output_to_full_disk(void);
void fill_the_disk_soon(void);

#endif
