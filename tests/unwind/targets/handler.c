/* Runs the chain in a signal handler; with -DALT_STACK, on a heap-allocated signal stack. */
#include "target.h"

#include "chain.h"

#include <signal.h>

static FRAME void on_signal(int number)
{
	(void)number;
	chain_thread(NULL);
	NO_TAIL_CALL();
}

static FRAME void interrupted_inner(void)
{
	sigset_t none;
	sigemptyset(&none);
	sigsuspend(&none);
}

static FRAME void interrupted_outer(void)
{
	interrupted_inner();
	NO_TAIL_CALL();
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal };
#ifdef ALT_STACK
	stack_t stack = { .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
	CHECK(stack.ss_sp && sigaltstack(&stack, NULL) == 0);
	action.sa_flags = SA_ONSTACK;
#endif
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);

	sigset_t held;
	sigemptyset(&held);
	sigaddset(&held, SIGUSR1);
	sigprocmask(SIG_BLOCK, &held, NULL);
	raise(SIGUSR1); /* Stays pending until sigsuspend. */
	interrupted_outer();
	return 0;
}
