/*
 * Each thread works a little and then enters a call with a timeout, again and again. So a stop that
 * was meant for its work often lands in the call, which fails unless it is mended.
 */
#include "target.h"

#include "target_threads.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static const struct timespec brief = { .tv_nsec = 2000000 };
static char byte;
static struct iovec vector = { &byte, 1 };
static struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };
static int poller, empty, full, listener, pipe_ends[2];
static aio_context_t context;

static long in_epoll_pwait(void)
{
	return epoll_pwait(poller, &(struct epoll_event){ 0 }, 1, 1, NULL);
}

static long in_sigtimedwait(void)
{
	return sigtimedwait(&(sigset_t){ 0 }, NULL, &brief);
}

static long in_io_getevents(void)
{
	return syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){ 0 }, &brief);
}

static long in_io_pgetevents(void)
{
	return syscall(SYS_io_pgetevents, context, 1, 1, &(struct io_event){ 0 }, &brief, NULL);
}

static long in_accept4(void)
{
	return accept4(listener, NULL, NULL, 0);
}

static long in_readv(void)
{
	return readv(empty, &vector, 1);
}

static long in_preadv2(void)
{
	return preadv2(empty, &vector, 1, -1, 0);
}

static long in_recvmsg(void)
{
	return recvmsg(empty, &message, 0);
}

static long in_recvmmsg(void)
{
	return recvmmsg(empty, &(struct mmsghdr){ .msg_hdr = message }, 1, 0, NULL);
}

static long in_splice(void)
{
	return splice(empty, NULL, pipe_ends[1], NULL, 1, 0);
}

static long in_writev(void)
{
	return writev(full, &vector, 1);
}

static long in_pwritev2(void)
{
	return pwritev2(full, &vector, 1, -1, 0);
}

static long in_sendmsg(void)
{
	return sendmsg(full, &message, 0);
}

static long in_sendmmsg(void)
{
	return sendmmsg(full, &(struct mmsghdr){ .msg_hdr = message }, 1, 0);
}

static struct call {
	const char *name;
	long (*enter)(void);
	atomic_long eintr;
} calls[] = {
#define CALL(name)                  \
	{                           \
#name, in_##name, 0 \
	}
	CALL(epoll_pwait), CALL(sigtimedwait), CALL(io_getevents), CALL(io_pgetevents),
	CALL(accept4),	   CALL(readv),	       CALL(preadv2),	   CALL(recvmsg),
	CALL(recvmmsg),	   CALL(splice),       CALL(writev),	   CALL(pwritev2),
	CALL(sendmsg),	   CALL(sendmmsg),
};

enum { CALL_COUNT = sizeof calls / sizeof *calls };

static FRAME void *work_and_wait(void *argument)
{
	struct call *call = argument;
	unsigned seed = (unsigned)(call - calls);

	for (;;) {
		for (long long until = now_ns() + rand_r(&seed) % 100000; now_ns() < until;)
			;
		call->eintr += call->enter() < 0 && errno == EINTR;
	}
	return NULL;
}

static int with_timeouts(int fd)
{
	struct timeval timeout = { .tv_usec = 1 };

	CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
	CHECK(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0);
	return fd;
}

static int one_end(void)
{
	int pair[2];

	CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
	return with_timeouts(pair[0]);
}

int main(void)
{
	poller = epoll_create1(0);
	empty = one_end();
	for (full = one_end(); in_writev() > 0;)
		;
	listener = with_timeouts(socket(AF_UNIX, SOCK_STREAM, 0));
	CHECK(bind(listener, &(struct sockaddr){ .sa_family = AF_UNIX }, sizeof(sa_family_t)) == 0);
	CHECK(listen(listener, 1) == 0 && pipe(pipe_ends) == 0);
	CHECK(syscall(SYS_io_setup, 1, &context) == 0);
	for (size_t i = 0; i < CALL_COUNT; i++)
		start_thread_named(calls[i].name, work_and_wait, &calls[i]);
	run_until_input_ends();
	printf("interrupted:");
	for (size_t i = 0; i < CALL_COUNT; i++)
		if (calls[i].eintr)
			printf(" %s", calls[i].name);
	printf("\n");
	fflush(stdout);
	_exit(0);
}
