// SPDX-License-Identifier: MIT
/*
 * This libuv echo server drops idle connections.
 *
 * Each connection embeds a timeout. Every read starts it again, which takes no
 * system call, and libuv watches one descriptor for all the timeouts.
 */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "common.h"
#include "recipe-libuv.h"

struct connection {
	uv_tcp_t tcp;		/* This is first, so the handle's address is the connection's. */
	uv_write_t write;
	struct tickwheel_timeout idle;
	char buffer[1024];
};

static struct tickwheel_timeouts *timeouts;
static int64_t idle_ns;

static void on_closed(uv_handle_t *handle)
{
	free(handle);
}

static void drop(struct connection *conn)
{
	if (uv_is_closing((uv_handle_t *)conn))
		return;
	/* After the release, on_idle() will not run, even if it is due in this turn of the loop. */
	tickwheel_timeout_release(timeouts, &conn->idle);
	uv_close((uv_handle_t *)conn, on_closed);
}

static void postpone(struct connection *conn)
{
	/* The cached time may be stale: libuv has no hook between its sleep and this callback. */
	tickwheel_timeouts_refresh(timeouts);
	tickwheel_timeout_start(timeouts, &conn->idle, idle_ns);
}

static void on_idle(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	struct connection *conn = TICKWHEEL_OWNER(timeout, struct connection, idle);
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
	    tickwheel_timeout_init(timeouts, &conn->idle, on_idle)) {
		uv_close((uv_handle_t *)conn, on_closed);
		return;
	}
	postpone(conn);
	if (uv_read_start((uv_stream_t *)conn, on_alloc, on_read))
		drop(conn);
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
	struct bridge bridge;
	uv_tcp_t server;

	if (argc != 3 || !parse_number(argv[1], UINT16_MAX, &port) ||
	    !parse_number(argv[2], MAX_MS, &idle_ms))
		errx(2, "usage: echo PORT IDLE_MILLISECONDS");
	idle_ns = idle_ms * MS;
	signal(SIGPIPE, SIG_IGN);
	allow_many_connections();

	tw = get_wheel(TICKWHEEL_FALLBACK);
	check(tickwheel_timeouts_new(tw, &timeouts), "timeouts");
	check(bridge_start(&bridge, uv, tw, timeouts), "poll");

	check(uv_tcp_init(uv, &server), "listen");
	check(uv_tcp_open(&server, open_port(SOCK_STREAM, port)), "listen");
	check(uv_listen((uv_stream_t *)&server, SOMAXCONN, on_connection), "listen");
	return uv_run(uv, UV_RUN_DEFAULT);
}
