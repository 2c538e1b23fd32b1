/* Blocks in a frame whose uninitialised VLA lies over the frames of finished calls. */
#include "target.h"

static FRAME void stale_ping(int depth);
static FRAME void stale_pong(int depth)
{
	stale_ping(depth - 1);
	NO_TAIL_CALL();
}
static FRAME void stale_ping(int depth)
{
	if (depth)
		stale_pong(depth);
	NO_TAIL_CALL();
}

static FRAME void vla_frame(int size)
{
	char area[size];
	__asm__ volatile("" ::"r"(area) : "memory");
	ready();
	block();
	__asm__ volatile("" ::"r"(area) : "memory");
}

static FRAME void vla_outer(void)
{
	stale_ping(200);
	vla_frame(2048);
	NO_TAIL_CALL();
}

int main(void)
{
	vla_outer();
	return 0;
}
