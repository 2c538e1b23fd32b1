/*
 * A thread waits on each kind of thing, in the working folder. It prints "NAME VALUE" for what it
 * chose. For each byte of input, "reuse" and "reuse-epoll" go on to a new FIFO with the old number.
 */
#include "sleepers.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>

#define FD(pointer) ((int)(intptr_t)(pointer))
#define START(name, act, fd) start_sleeper(name, act, (void *)(intptr_t)(fd))

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
};

static void do_read(void *fd)
{
	char bytes[128];

	CHECK(read(FD(fd), bytes, sizeof bytes) >= 0);
}

static void do_write(void *fd)
{
	static char bytes[1 << 20];

	CHECK(write(FD(fd), bytes, sizeof bytes) > 0);
}

static void do_recv(void *fd)
{
	char byte;

	recv(FD(fd), &byte, 1, 0);
}

static void do_accept(void *fd)
{
	accept(FD(fd), NULL, NULL);
}

static void do_connect(void *address)
{
	CHECK(connect(socket(AF_UNIX, SOCK_STREAM, 0), address, sizeof(struct sockaddr_un)) == 0);
}

static void do_poll(void *fd)
{
	struct pollfd entries[] = { { -1, POLLIN, 0 }, { FD(fd), POLLIN, 0 } };

	poll(entries, 2, LIFETIME_S * 1000);
}

static void do_select(void *fds)
{
	select(FD_SETSIZE, fds, NULL, NULL, NULL);
}

static void do_epoll(void *fd)
{
	struct epoll_event event;

	while (epoll_wait(FD(fd), &event, 1, -1) < 0)
		;
}

static void do_nap(void *unused)
{
	poll(unused, 0, LIFETIME_S * 1000);
}

static void do_sleep(void *unused)
{
	nanosleep(&(struct timespec){ .tv_sec = LIFETIME_S }, unused);
}

static void do_pause(void *unused)
{
	(void)unused;
	pause();
}

static void do_open(void *path)
{
	open(path, O_RDONLY);
}

static void do_wait(void *pid)
{
	waitpid(FD(pid), NULL, 0);
}

static int bound(int type, union address *address, const char *name)
{
	socklen_t size =
		address->any.sa_family == AF_UNIX ? sizeof address->local : sizeof address->v6;
	int fd = socket(address->any.sa_family, type, 0);

	CHECK(bind(fd, &address->any, size) == 0 && getsockname(fd, &address->any, &size) == 0);
	CHECK(type == SOCK_DGRAM || listen(fd, 0) == 0);
	if (name)
		printf("%s %d\n", name, ntohs(address->v4.sin_port));
	return fd;
}

static int connected(int type, const union address *address)
{
	int fd = socket(address->any.sa_family, type, 0);

	CHECK(connect(fd, &address->any, sizeof address->local) == 0);
	return fd;
}

static int watching(int epoll, int fd)
{
	CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }) == 0);
	return epoll;
}

/* A process that keeps what is open now. */
static pid_t start_child(const char *name)
{
	int started[2];

	fflush(stdout);
	CHECK(pipe(started) == 0);
	pid_t pid = fork();
	if (!pid) {
		prctl(PR_SET_NAME, name);
		close(started[1]);
		block();
	}
	close(started[1]);
	do_read((void *)(intptr_t)started[0]);
	return pid;
}

static void start_with_child(void)
{
	union address tcp = { .v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } } };
	union address hung = { .local = { AF_UNIX, "hung.sock" } };
	int server = bound(SOCK_STREAM, &tcp, "server"),
	    hung_server = bound(SOCK_STREAM, &hung, NULL);
	int in[2], out[2], pair[2];

	CHECK(pipe(in) == 0 && pipe(out) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
	pid_t child = start_child("partner");
	close(server), close(hung_server), close(in[1]), close(out[0]), close(pair[1]);
	START("pipe-read", do_read, in[0]);
	START("pipe-write", do_write, out[1]);
	START("pair", do_read, pair[0]);
	START("to-server", do_recv, connected(SOCK_STREAM, &tcp));
	START("unaccepted", do_read, connected(SOCK_STREAM, &hung));
	start_sleeper("connect", do_connect, memcpy(malloc(sizeof hung), &hung, sizeof hung));
	START("child", do_wait, child);
	START("any-child", do_wait, -1);
}

static void start_sockets(void)
{
	union address v4 = { .v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } } }, udp = v4;
	union address v6 = { .v6 = { .sin6_family = AF_INET6, .sin6_addr = in6addr_loopback } };
	union address local = { .local = { AF_UNIX, "app.sock" } };
	int listener = bound(SOCK_STREAM, &v4, "tcp"), client = connected(SOCK_STREAM, &v4);
	int local_listener = bound(SOCK_STREAM, &local, NULL), large = epoll_create1(0);
	static fd_set selected;

	START("tcp", do_recv, client);
	START("accepted", do_read, accept(listener, NULL, NULL));
	START("accept", do_accept, listener);
	bound(SOCK_STREAM, &v6, "tcp6");
	START("tcp6", do_recv, connected(SOCK_STREAM, &v6));
	START("udp-server", do_recv, bound(SOCK_DGRAM, &udp, "udp"));
	START("udp", do_recv, connected(SOCK_DGRAM, &udp));
	START("unix", do_read, connected(SOCK_STREAM, &local));
	START("unix-accepted", do_read, accept(local_listener, NULL, NULL));
	START("poll", do_poll, client);
	FD_SET(client, &selected);
	FD_SET(local_listener, &selected);
	start_sleeper("select", do_select, &selected);
	START("epoll", do_epoll, watching(watching(epoll_create1(0), eventfd(0, 0)), listener));
	watching(large, listener);
	for (int i = 0; i < 150; i++)
		watching(large, eventfd(0, 0));
	START("large-epoll", do_epoll, large);
}

static int reused_fd, reused_epoll;

static int next_fifo(void)
{
	static int count;
	char name[32];

	snprintf(name, sizeof name, "job-%d.fifo", count++);
	CHECK(mkfifo(name, 0600) == 0);
	return open(name, O_RDWR);
}

static void reuse(void *unused)
{
	for (;;)
		do_read((void *)(intptr_t)reused_fd);
	(void)unused;
}

static void move_on(void)
{
	int old = dup(reused_fd), new = next_fifo();

	epoll_ctl(reused_epoll, EPOLL_CTL_DEL, reused_fd, NULL);
	CHECK(dup2(new, reused_fd) >= 0 && write(old, "x", 1) == 1);
	watching(reused_epoll, reused_fd);
	close(old), close(new);
}

int main(void)
{
	start_with_child();
	start_sockets();
	START("timerfd", do_read, timerfd_create(CLOCK_MONOTONIC, 0));
	START("eventfd", do_read, eventfd(0, 0));
	START("nap", do_nap, 0);
	START("sleep", do_sleep, 0);
	START("pause", do_pause, 0);
	CHECK(mkfifo("odd\n.fifo", 0600) == 0);
	start_sleeper("open", do_open, "odd\n.fifo");
	reused_fd = next_fifo();
	reused_epoll = watching(epoll_create1(0), reused_fd);
	START("reuse", reuse, 0);
	START("reuse-epoll", do_epoll, reused_epoll);
	announce_pid();
	for (ready(); await_input(); ready())
		move_on();
	return 0;
}
