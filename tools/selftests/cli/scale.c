// SPDX-License-Identifier: GPL-2.0
// runs: stock slow
/* The command at scale, and under a device policy, which only the stock kernel can enforce. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <linux/bpf.h>

#include "cgroup.h"
#include "process.h"

#define MILLION	1000000
#define SOME	50000

static uint64_t peak_bytes(pid_t pid)
{
	return file_number(text_printf("/proc/%d/status", pid), "VmHWM:") * 1024;
}

TEST(pipe_holds_a_million_timers_in_proportional_memory)
{
	struct process pipe = process_start(NULL, "pipe --clock manual"), show;
	char *rest;

	process_send(&pipe, script("add 000000 1h\n", MILLION));
	process_sync(&pipe);
	note("%llu bytes a timer", (unsigned long long)peak_bytes(pipe.pid) / MILLION);
	assert_at_most(peak_bytes(pipe.pid), 80 * MILLION);

	show = process_start(NULL, "show --json %d", pipe.pid);
	assert_has(process_line(&show), "\"live\":1000000,");
	assert_success(process_finish(&show), "");

	process_send(&pipe, script("reset 000000 1s\n", SOME));
	process_send(&pipe, "advance 1s\n");
	rest = process_finish(&pipe).out;
	for (int i = 0; i < SOME; i++) {
		assert_memory_equal(rest, "fired ", 6);
		assert_int_equal(strtol(rest + 6, &rest, 10), i);
		rest = strchr(rest, '\n') + 1;
	}
	assert_string_equal(rest, "");
}

TEST(pipe_gives_memory_back_after_a_burst)
{
	enum { BURST = 200000 };
	struct process pipe = process_start(NULL, "pipe");
	const char *fdinfo = text_printf("/proc/%d/fdinfo/3", pipe.pid);
	const char *status = text_printf("/proc/%d/status", pipe.pid);

	process_send(&pipe, "add stays never\n");
	process_send(&pipe, script("add 000000 1h\n", BURST));
	process_sync(&pipe);
	assert_at_least(file_number(fdinfo, "tickwheel-memory-bytes:"), 40 * BURST);
	assert_at_least(file_number(status, "RssAnon:") * 1024, 40 * BURST);
	process_send(&pipe, script("cancel 000000\n", BURST));
	process_sync(&pipe);
	process_sync(&pipe);
	assert_at_most(file_number(fdinfo, "tickwheel-memory-bytes:"), 1 << 20);
	assert_at_most(file_number(status, "RssAnon:") * 1024, 1 << 20);

	process_send(&pipe, "reset stays now\n");
	assert_has(process_finish(&pipe).out, "fired stays ");
}

TEST(a_client_that_never_reads_costs_bounded_memory)
{
	struct process pipe = process_start(NULL, "pipe");
	char *lines = script(text_printf("sync 000000%0240d\n", 0), 100000);

	process_send(&pipe, lines);
	process_send(&pipe, lines);
	assert_at_most(peak_bytes(pipe.pid), 24 << 20);
	assert_has(strstr(process_finish(&pipe).out, "error") ?: "", "its limit of 16 MiB");
}

TEST(an_event_does_not_wait_for_a_listing_to_be_sorted)
{
	struct process pipe = pipe_start(NULL, "", script("add 000000 1h\n", 300000));

	process_send(&pipe, "add due 1us\nlist\n");
	assert_has(process_line(&pipe), "fired due ");
	assert_has(process_line(&pipe), "timer 000000 ");
	process_kill(&pipe, SIGTERM);
}

TEST(a_stalled_reader_costs_bounded_memory)
{
	struct process pipe = process_start(NULL, "pipe");
	const char *path = text_printf("/proc/%d/fdinfo/3", pipe.pid);

	process_send(&pipe, script("add 000000 1ms every 1ms\n", 1000));
	/* Timers left unread for a second show that it has stopped taking events. */
	child_await_sleep(pipe.pid);
	do {
		sleep_ns(SEC);
		assert_at_most(peak_bytes(pipe.pid), 8 << 20);
	} while (access(path, F_OK) || file_number(path, "tickwheel-lag-ns:") < SEC);
	process_kill(&pipe, SIGTERM);
}

static void be_traced(void)
{
	FILE *input = tmpfile();

	fputs(script("add 000000 1h\n", 10000), input);
	fputs(script("cancel 000000\n", 10000), input);
	rewind(input);
	dup2(fileno(input), STDIN_FILENO);
	assert_ok(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
}

TEST(pipe_batches_its_ioctls)
{
	struct process pipe = process_start(be_traced, "pipe");
	int status, stops = 0;

	while (waitpid(pipe.pid, &status, 0) == pipe.pid && WIFSTOPPED(status)) {
		assert_ok(ptrace(PTRACE_SYSCALL, pipe.pid, NULL, NULL));
		stops++;
	}
	assert_int_equal(status, 0);
	note("20000 lines took %d system calls in all", stops / 2);
	assert_in_range(stops / 2, 20, 400);
}

TEST(a_memory_cgroup_gives_enomem_and_what_fitted_is_listed_and_fires)
{
	enum { ADDS = 100000 };
	char *input = text_printf("%slist\nadvance 1h\n", script("add 000000 1h\n", ADDS));
	struct outcome outcome;
	size_t fitted;

	cgroup_limit(12 << 20);
	outcome = run_prepared(cgroup_join, text_printf("pipe --clock manual %s", file_of(input)));
	assert_int_equal(cgroup_remove(), 0);

	fitted = occurrences(outcome.out, "\nfired ");
	note("%zu timers fitted", fitted);
	assert_at_least(fitted, 20000);
	assert_int_equal(occurrences(outcome.out, "\ntimer "), fitted);
	assert_int_equal(occurrences(outcome.out, " ENOMEM "), ADDS - fitted);
	assert_failure(outcome, "no memory for another timer");
}

TEST(a_device_policy_is_named_as_the_cause)
{
	const struct bpf_insn deny[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr load, attach;
	struct outcome outcome;

	load.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	load.insns = (uintptr_t)deny;
	load.insn_cnt = ARRAY_SIZE(deny);
	load.license = (uintptr_t)"GPL";
	assert_ok(mkdir(CGROUP, 0755));
	attach.attach_type = BPF_CGROUP_DEVICE;
	attach.target_fd = open(CGROUP, O_RDONLY);
	attach.attach_bpf_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	assert_ok(syscall(SYS_bpf, BPF_PROG_ATTACH, &attach, sizeof(attach)));

	outcome = run_prepared(cgroup_join, "after 1ms");
	cgroup_remove();
	assert_failure(outcome, "device policy");
	assert_has(outcome.err, "DeviceAllow=");
}

TEST_MAIN()
