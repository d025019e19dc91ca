// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "process.h"

struct launch {
	void (*prepare)(void);
	char arguments[256];
	int in[2], out[2], err;
};

bool home_is_local(void)
{
	const char *home = getenv("TW_HOME");

	return home && !strcmp(home, "local");
}

static void execute(void *arg)
{
	struct launch *launch = arg;
	char *argv[32] = { "tickwheel" }, *rest = launch->arguments;
	size_t count = 1;

	while (rest)
		argv[count++] = strsep(&rest, " ");
	if (home_is_local() && strstr("after every pipe", argv[1]))
		argv[count] = "--local";
	dup2(launch->in[0], STDIN_FILENO);
	dup2(launch->out[1], STDOUT_FILENO);
	dup2(launch->err, STDERR_FILENO);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGHUP, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	if (launch->prepare)
		launch->prepare();
	assert_ok(execvp(argv[0], argv));
}

struct process process_start(void (*prepare)(void), const char *format, ...)
{
	struct launch launch = { .prepare = prepare, .err = memfd_create("stderr", MFD_CLOEXEC) };
	va_list args;
	pid_t pid;

	va_start(args, format);
	vsnprintf(launch.arguments, sizeof(launch.arguments), format, args);
	va_end(args);
	assert_ok(launch.err);
	assert_ok(pipe2(launch.in, O_CLOEXEC));
	assert_ok(pipe2(launch.out, O_CLOEXEC));
	assert_ok(fcntl(launch.in[1], F_SETFL, O_NONBLOCK));
	signal(SIGPIPE, SIG_IGN);

	pid = child_start(execute, &launch);
	close(launch.in[0]);
	close(launch.out[1]);
	return (struct process){ pid, launch.in[1], launch.out[0], launch.err };
}

static void await(struct process *process, int fd, short events)
{
	struct pollfd waited = { .fd = fd, .events = events };

	if (poll(&waited, 1, 2 * PATIENCE_MS) == 1)
		return;
	kill(process->pid, SIGKILL);
	fail_msg("the command is stuck");
}

void process_write(struct process *process, const char *bytes, size_t len)
{
	while (len) {
		ssize_t written;

		await(process, process->in, POLLOUT);
		written = write(process->in, bytes, len);
		assert_ok(written);
		bytes += written;
		len -= written;
	}
}

void process_send(struct process *process, const char *text)
{
	process_write(process, text, strlen(text));
}

const char *process_line(struct process *process)
{
	static char line[4096];

	for (size_t len = 0; len < sizeof(line); len++) {
		await(process, process->out, POLLIN);
		assert_int_equal(read(process->out, &line[len], 1), 1);
		if (line[len] == '\n') {
			line[len] = '\0';
			return line;
		}
	}
	fail_msg("the line is too long");
	return NULL;
}

void process_sync(struct process *process)
{
	process_send(process, "sync here\n");
	assert_string_equal(process_line(process), "sync here");
}

static char *read_to_end(struct process *process, int fd)
{
	static char chunk[65536];
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (ssize_t len = 1; fd >= 0 && len;) {
		await(process, fd, POLLIN);
		len = read(fd, chunk, sizeof(chunk));
		/* A terminal's end. */
		if (len < 0 && errno == EIO)
			break;
		assert_ok(len);
		fwrite(chunk, 1, len, stream);
	}
	assert_ok(fclose(stream));
	close(fd);
	return text;
}

void process_hang_up(struct process *process)
{
	close(process->out);
	process->out = -1;
}

struct outcome process_finish(struct process *process)
{
	struct outcome outcome;

	close(process->in);
	outcome.out = read_to_end(process, process->out);
	outcome.status = child_wait(process->pid);
	lseek(process->err, 0, SEEK_SET);
	outcome.err = read_to_end(process, process->err);
	return outcome;
}

struct outcome process_kill(struct process *process, int signal)
{
	assert_ok(kill(process->pid, signal));
	return process_finish(process);
}

struct process pipe_start(void (*prepare)(void), const char *options, const char *lines)
{
	struct process pipe = process_start(prepare, "pipe%s", options);

	process_send(&pipe, lines);
	process_sync(&pipe);
	return pipe;
}

struct outcome run(const char *arguments, const char *input)
{
	struct process process = process_start(NULL, "%s", arguments);

	process_send(&process, input);
	return process_finish(&process);
}

struct outcome run_prepared(void (*prepare)(void), const char *arguments)
{
	struct process process = process_start(prepare, "%s", arguments);

	return process_finish(&process);
}

static int terminal, terminal_as;

static void use_terminal(void)
{
	dup2(terminal, terminal_as);
	setenv("TERM", "xterm", 1);
}

const char *run_on_terminal(int fd, const char *arguments)
{
	struct process process;
	int master;

	assert_ok(openpty(&master, &terminal, NULL, NULL, NULL));
	terminal_as = fd;
	process = process_start(use_terminal, "%s", arguments);
	close(terminal);
	process.out = master;
	return process_finish(&process).out;
}

void assert_success(struct outcome outcome, const char *out)
{
	assert_string_equal(outcome.err, "");
	assert_string_equal(outcome.out, out);
	assert_int_equal(outcome.status, 0);
}

void assert_failure(struct outcome outcome, const char *cause)
{
	assert_has(outcome.err, cause);
	assert_int_equal(outcome.status, 1);
}

const char *found_or_whole(const char *text, const char *part)
{
	return strstr(text, part) ? part : text;
}

size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

uint64_t json_number(const char *json, const char *key)
{
	char quoted[64];

	snprintf(quoted, sizeof(quoted), "\"%s\":", key);
	assert_has(json, quoted);
	return strtoull(strstr(json, quoted) + strlen(quoted), NULL, 10);
}

const char *file_of(const char *text)
{
	int fd = memfd_create("input", 0);

	assert_ok(dprintf(fd, "%s", text));
	return text_printf("/proc/self/fd/%d", fd);
}

static char *scratch;
static pid_t scratch_owner;

static void remove_scratch(void)
{
	if (getpid() == scratch_owner && system(text_printf("rm -rf %s", scratch)))
		note("%s is left", scratch);
}

const char *scratch_path(void)
{
	static int count;

	if (!count) {
		scratch = mkdtemp(strdup("/tmp/tickwheel-XXXXXX"));
		assert_non_null(scratch);
		scratch_owner = getpid();
		atexit(remove_scratch);
	}
	return text_printf("%s/%d", scratch, ++count);
}

void file_put(const char *path, const char *text)
{
	int fd = creat(path, 0644);

	assert_ok(dprintf(fd, "%s", text));
	close(fd);
}

const char *fifo_make(void)
{
	const char *path = scratch_path();

	assert_ok(mkfifo(path, 0600));
	return path;
}

void fifo_visit(const char *fifo, const char *text, int flags)
{
	int fd = open(fifo, O_WRONLY | flags);

	assert_ok(fd);
	assert_ok(dprintf(fd, "%s", text));
	close(fd);
}

const char *date_of(uint64_t ns)
{
	time_t seconds = ns / SEC;
	char day[32];

	strftime(day, sizeof(day), "%FT%T", gmtime(&seconds));
	return text_printf("%s.%09lluZ", day, ns % SEC);
}

char *text_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	assert_ok(vasprintf(&text, format, args));
	va_end(args);
	return text;
}

char *script(const char *line, int count)
{
	size_t len = strlen(line), last = strstr(line, "000000") + 5 - line;
	char *text = calloc(len * count + 1, 1);

	for (int i = 0; i < count; i++) {
		char *digit = (char *)memcpy(text + i * len, line, len) + last;

		for (int rest = i; rest; rest /= 10)
			*digit-- = '0' + rest % 10;
	}
	return text;
}

void become_nobody(void)
{
	become_user(NOBODY, NOBODY);
}

void output_to_full_disk(void)
{
	dup2(open("/dev/full", O_WRONLY), STDOUT_FILENO);
}

void fill_the_disk_soon(void)
{
	assert_ok(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, 1000 }));
}
