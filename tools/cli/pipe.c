// SPDX-License-Identifier: GPL-2.0
/* "tickwheel pipe": the loop around the input, the wheel and the output. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "lines.h"
#include "service.h"

#define READ_SIZE	65536

/* More than one read of input can add, so that neither side starves the other. */
#define EVENTS_A_TURN	8192

/* Beyond this, events wait in the wheel, where they cost nothing and periods merge. */
#define BACKLOG_BYTES	(1024 * 1024)

struct input {
	const char *name;
	int fd;
	bool ended;
	struct lines lines;
};

static void open_input(struct input *input, const char *path)
{
	struct stat st;

	input->name = path ? path : "standard input";
	input->fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	if (input->fd < 0 || fstat(input->fd, &st))
		die(EXIT_FAILURE, "cannot open %s: %m", input->name);
	/* Anything but a file may have our reader at its other end. */
	if (!S_ISREG(st.st_mode))
		output_never_block();
}

static void read_input(struct input *input, struct service *service)
{
	static char bytes[READ_SIZE];
	ssize_t len = read(input->fd, bytes, sizeof(bytes));
	struct text rest = { bytes, len }, line;

	if (len < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (len < 0 && errno != ECONNRESET)
		die(EXIT_FAILURE, "cannot read %s: %m", input->name);

	input->ended = len <= 0;
	while (!service->quit && !output_closed() &&
	       (input->ended ? lines_last(&input->lines, &line) :
			       lines_next(&input->lines, &rest, &line)))
		service_line(service, line, input->lines.number);
	service_flush(service);
}

/* Input is read, if only to drop it, for as long as output is queued: its writer may be stuck. */
static void serve(struct input *input, struct service *service)
{
	for (;;) {
		size_t backlog = output_flush();
		bool timing = !service->manual && !service->quit && service->names.count;
		bool reading = !input->ended && !service->quit;
		unsigned int ready;

		if (output_closed() || !(timing || reading || backlog))
			return;

		timing = timing && backlog < BACKLOG_BYTES;
		ready = output_wait(timing ? tickwheel_fd(service->wheel) : -1,
				    input->ended ? -1 : input->fd, -1);
		if (ready & WAIT_FIRST)
			service_deliver(service, EVENTS_A_TURN);
		if (ready & WAIT_SECOND)
			read_input(input, service);
	}
}

static int run_pipe(const struct options *options)
{
	const char *path = options->operand_count ? options->operands[0] : "-";
	struct service service = {
		.manual = options->config.flags & TICKWHEEL_CLOCK_MANUAL,
		.json = options->json,
	};
	struct input input = { 0 };

	open_input(&input, strcmp(path, "-") ? path : NULL);
	service.wheel = device_open(options);
	serve(&input, &service);
	tickwheel_close(service.wheel);
	names_clear(&service.names);

	if (!service.errors)
		return EXIT_SUCCESS;
	/* The error events went to standard output, where a person may not be looking. */
	complain("%s, line %" PRIu64 ": %s", input.name, service.first_error_line,
		 service.first_error);
	if (service.errors > 1)
		complain("%" PRIu64 " lines failed in all", service.errors);
	return EXIT_FAILURE;
}

const struct command pipe_command = {
	.name = "pipe",
	.operands = " [FILE]",
	.summary = "Read timer commands and print events, one a line",
	.details =
		"  add NAME WHEN [every DURATION]    an existing NAME is an error\n"
		"  reset NAME WHEN [every DURATION]  a missing NAME is an error\n"
		"  set NAME WHEN [every DURATION]    add or reset\n"
		"  cancel NAME\n"
		"  query NAME                        print its deadline and place\n"
		"  list                              the same for every timer\n"
		"  advance DURATION                  move the manual clock; print all that is due\n"
		"  sync TOKEN                        echo TOKEN once earlier lines took effect\n"
		"  quit\n\n"
		"NAME is a word of up to 255 bytes. WHEN is a DURATION (250ms, 1.5s, 1h30m), or\n"
		"@ and a time on the wheel's clock. Blank lines and # comments are skipped. A bad\n"
		"line is reported, the rest goes on, and the exit status is then 1.\n",
	.example = "printf 'add tea 3m\\nadvance 5m\\n' | tickwheel pipe --clock manual",
	.takes = TAKES_WHEEL,
	.max_operands = 1,
	.run = run_pipe,
};
