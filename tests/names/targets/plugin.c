/*
 * A library for `host`. Its one private function is named by -DWORK. That says where it and a
 * variable in .bss are, then waits for the test, or for -DWORK_MS.
 */
#include "target.h"

#include <poll.h>

#ifndef WORK
#define WORK first_work
#endif

static char plugin_zeros[1 << 20];

#ifdef PADDING
const char plugin_padding[PADDING] = { 1 };
#endif

static FRAME void WORK(void)
{
	printf("%p %p\n", (void *)WORK, (void *)&plugin_zeros[sizeof plugin_zeros - 1]);
	ready();
#ifdef WORK_MS
	poll(NULL, 0, WORK_MS);
#else
	await_input();
#endif
	NO_TAIL_CALL();
}

void plugin_run(void)
{
	WORK();
	NO_TAIL_CALL();
}
