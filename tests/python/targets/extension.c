/* C code between Python frames, and below them. */
#include "target.h"

FRAME void extension_call(void (*callback)(void))
{
	callback();
	NO_TAIL_CALL();
}

FRAME void extension_wait(int fd, void (*announce)(void))
{
	char byte;

	announce();
	CHECK(read(fd, &byte, 1) >= 0);
}

FRAME void extension_spin(void)
{
	ready();
	for (long long end = now_ns() + LIFETIME_S * 1000000000LL; now_ns() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

/* To be called with the GIL held. Writing to `wake` makes another thread want it. */
FRAME void extension_hold(int wake)
{
	CHECK(write(wake, "", 1) == 1);
	ready();
	await_input();
}
