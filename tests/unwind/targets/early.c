/* Blocks before main, called by the dynamic loader, whose entry point has no CFI. */
#include "target.h"

#include "chain.h"

static FRAME void before_main(void)
{
	chain_thread(NULL);
	NO_TAIL_CALL();
}

static void (*const hook)(void) __attribute__((used, section(".preinit_array"))) = before_main;

int main(void)
{
	return 0;
}
