// SPDX-License-Identifier: MIT
/*
 * A libuv echo server that drops idle connections.
 *
 * Each connection has one kept timer for life. Every read postpones it, which
 * takes no system call, and libuv watches one descriptor for all the timers.
 */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <uv.h>

#include "common.h"

struct connection {
	uv_tcp_t tcp;		/* first, so a handle's address is the connection's */
	uv_write_t write;
	uint64_t timer;
	char buffer[1024];
};

static struct tickwheel_loop *timers;
static uint64_t idle_ns;

static void on_closed(uv_handle_t *handle)
{
	free(handle);
}

static void drop(struct connection *conn)
{
	if (uv_is_closing((uv_handle_t *)conn))
		return;
	/* Final: on_idle() will not run, even if its event has been read. */
	tickwheel_loop_cancel(timers, conn->timer);
	uv_close((uv_handle_t *)conn, on_closed);
}

static void postpone(struct connection *conn)
{
	check(tickwheel_loop_reset(timers, &conn->timer, idle_ns, 0, 0), "reset");
}

static void on_idle(struct tickwheel_loop *loop, const struct tickwheel_event *event, void *arg)
{
	struct connection *conn = arg;
	int fd, unread = 0;

	/* If input is waiting for us, the server was slow, not the client. */
	if (!uv_stream_get_write_queue_size((uv_stream_t *)conn) &&
	    !uv_fileno((uv_handle_t *)conn, &fd) && !ioctl(fd, FIONREAD, &unread) && unread)
		postpone(conn);
	else
		drop(conn);
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buf)
{
	struct connection *conn = (struct connection *)handle;

	*buf = uv_buf_init(conn->buffer, sizeof(conn->buffer));
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buf);

static void on_written(uv_write_t *write, int status)
{
	if (status || uv_read_start(write->handle, on_alloc, on_read))
		drop((struct connection *)write->handle);
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buf)
{
	struct connection *conn = (struct connection *)stream;
	uv_buf_t rest;
	int sent;

	if (length < 0)
		drop(conn);
	if (length <= 0)
		return;
	postpone(conn);

	rest = uv_buf_init(buf->base, length);
	sent = uv_try_write(stream, &rest, 1);
	if (sent == length)
		return;
	if (sent > 0)
		rest = uv_buf_init(buf->base + sent, length - sent);
	/* Reading stops while the buffer is in use, so a client that never reads goes idle. */
	if (uv_read_stop(stream) || uv_write(&conn->write, stream, &rest, 1, on_written))
		drop(conn);
}

static void on_connection(uv_stream_t *server, int status)
{
	struct connection *conn;

	if (status) {
		warnx("accept: %s", uv_strerror(status));
		return;
	}
	conn = calloc(1, sizeof(*conn));
	check(conn ? uv_tcp_init(server->loop, &conn->tcp) : -ENOMEM, "accept");
	if (uv_accept(server, (uv_stream_t *)conn) ||
	    tickwheel_loop_call(timers, idle_ns, 0, on_idle, conn, TICKWHEEL_KEEP, &conn->timer) ||
	    uv_read_start((uv_stream_t *)conn, on_alloc, on_read))
		drop(conn);
}

static void on_timers(uv_poll_t *poll, int status, int events)
{
	check(status, "poll");
	check(tickwheel_loop_dispatch(timers, 0), "dispatch");
}

static void allow_many_connections(void)
{
	struct rlimit limit;

	check_sys(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
	limit.rlim_cur = limit.rlim_max;
	check_sys(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

int main(int argc, char **argv)
{
	uv_loop_t *uv = uv_default_loop();
	uint64_t port, idle_ms;
	struct tickwheel *tw;
	uv_tcp_t server;
	uv_poll_t poll;

	if (argc != 3 || !parse_number(argv[1], UINT16_MAX, &port) ||
	    !parse_number(argv[2], MAX_MS, &idle_ms))
		errx(2, "usage: echo PORT IDLE_MILLISECONDS");
	idle_ns = idle_ms * MS;
	signal(SIGPIPE, SIG_IGN);
	allow_many_connections();

	tw = get_wheel(0);
	check(tickwheel_loop_new(tw, &timers), "loop");
	check(uv_poll_init(uv, &poll, tickwheel_fd(tw)), "poll");
	check(uv_poll_start(&poll, UV_READABLE, on_timers), "poll");

	check(uv_tcp_init(uv, &server), "listen");
	check(uv_tcp_open(&server, open_port(SOCK_STREAM, port)), "listen");
	check(uv_listen((uv_stream_t *)&server, SOMAXCONN, on_connection), "listen");
	return uv_run(uv, UV_RUN_DEFAULT);
}
