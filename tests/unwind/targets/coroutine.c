/* Runs the chain on a heap-allocated makecontext stack. */
#include "target.h"

#include "chain.h"

#include <ucontext.h>

static FRAME void coroutine_entry(void)
{
	chain_thread(NULL);
	NO_TAIL_CALL();
}

int main(void)
{
	static ucontext_t scheduler, coroutine;
	CHECK(getcontext(&coroutine) == 0);
	coroutine.uc_stack = (stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
	CHECK(coroutine.uc_stack.ss_sp);
	coroutine.uc_link = &scheduler;
	makecontext(&coroutine, coroutine_entry, 0);
	return swapcontext(&scheduler, &coroutine);
}
