/*
 * Blocks in a signal handler that has itself been interrupted, after a fault on a function's first
 * instruction, or with an argument after a call through a null pointer.
 */
#include "target.h"

#include "chain.h"

#include <signal.h>

FRAME int function_before(int number)
{
	return number + 1;
}

static FRAME int faults_at_once(const volatile int *pointer)
{
	return *pointer; /* NOLINT(*NullDereference) */
}

static FRAME void second_handler(int number)
{
	(void)number;
	chain_thread(NULL); /* NOLINT(*signal-handler) */
	NO_TAIL_CALL();
}

static FRAME void first_handler(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

static FRAME void faulting_caller(int (*function)(const volatile int *))
{
	function(NULL); /* NOLINT(*CallAndMessage) */
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	struct sigaction first = { .sa_sigaction = first_handler, .sa_flags = SA_SIGINFO };
	struct sigaction second = { .sa_handler = second_handler };

	(void)argv;
	CHECK(sigaction(SIGSEGV, &first, NULL) == 0 && sigaction(SIGUSR1, &second, NULL) == 0);
	faulting_caller(argc > 1 ? NULL : faults_at_once);
	return 0;
}
