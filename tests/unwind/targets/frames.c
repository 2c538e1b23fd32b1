/*
 * Blocks in epoll_wait, where a stop would show as EINTR, in a frame of the shape that its argument
 * names. Built with frame pointers, the walk has to recover fp from that frame.
 */
#include "target.h"

#include <string.h>
#include <sys/epoll.h>

#define USE(value) __asm__ volatile("" ::"r"(value) : "memory")

static inline __attribute__((always_inline)) void wait_unstoppably(void)
{
	struct epoll_event event;
	int fd = epoll_create1(0);

	ready();
	CHECK(epoll_wait(fd, &event, 1, LIFETIME_S * 1000) == 0);
}

static FRAME int eight(int a, int b, int c, int d, int e, int f, int g, int h)
{
	return a + b + c + d + e + f + g + h;
}

static FRAME void huge_frame(void)
{
	char area[4 << 20];

	USE(area);
	wait_unstoppably();
	USE(area);
}

static FRAME void pushing_frame(int count)
{
	for (int i = 0; i < count; i++)
		USE(eight(i, 2, 3, 4, 5, 6, 7, count));
	wait_unstoppably();
	USE(eight(1, 2, 3, 4, 5, 6, 7, count));
}

static FRAME void table_frame(int choice)
{
	USE(getpid());
	switch (choice) {
	case 0:
		USE(getppid());
		break;
	case 1:
		USE(getuid());
		break;
	case 2:
		wait_unstoppably();
		break;
	case 3:
		USE(getgid());
		break;
	case 4:
		abort();
	case 5:
		USE(geteuid());
		break;
	}
	USE(choice);
}

static FRAME __attribute__((cold)) void seldom(void)
{
	NO_TAIL_CALL();
}

static FRAME void split_frame(int is_rare)
{
	USE(getpid());
	if (is_rare) {
		seldom();
		wait_unstoppably();
	}
	USE(getppid());
}

static FRAME void shapes(const char *shape, int two)
{
	if (!strcmp(shape, "huge"))
		huge_frame();
	else if (!strcmp(shape, "pushing"))
		pushing_frame(two);
	else if (!strcmp(shape, "table"))
		table_frame(two);
	else
		split_frame(two);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	shapes(argv[1], argc);
	return 0;
}
