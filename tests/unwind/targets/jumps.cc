// Spends its time leaving functions without returning: by exceptions, longjmp and swapcontext.
#include "target.h"

#include <csetjmp>
#include <ucontext.h>

static std::jmp_buf landing;
static ucontext_t scheduler, coroutine;

extern "C" {

FRAME void thrower()
{
	throw 1;
}

FRAME void passes_exception()
{
	thrower();
	NO_TAIL_CALL();
}

FRAME void catcher()
{
	try {
		passes_exception();
	} catch (int) {
	}
}

FRAME void jumper()
{
	std::longjmp(landing, 1);
}

FRAME void lander()
{
	if (!setjmp(landing))
		jumper();
}

FRAME void yielder()
{
	for (;;)
		swapcontext(&coroutine, &scheduler);
}

FRAME void resumer()
{
	swapcontext(&scheduler, &coroutine);
	NO_TAIL_CALL();
}
}

int main()
{
	static char stack[1 << 16];

	getcontext(&coroutine);
	coroutine.uc_stack.ss_sp = stack;
	coroutine.uc_stack.ss_size = sizeof(stack);
	makecontext(&coroutine, yielder, 0);
	alarm(LIFETIME_S);
	ready();
	for (;;) {
		catcher();
		lander();
		resumer();
	}
}
