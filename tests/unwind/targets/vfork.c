/* The parent stays in state D for as long as its vfork child sleeps. */
#include "target.h"

#include <signal.h>
#include <sys/prctl.h>

static FRAME __attribute__((noreturn)) void child_sleeps(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	ready();
	block();
	_exit(0);
}

static FRAME void vfork_inner(void)
{
	pid_t child = vfork(); /* NOLINT(*.vfork) */

	if (child == 0)
		child_sleeps(); /* NOLINT(*.Vfork) */
	CHECK(child > 0);
}

static FRAME void vfork_outer(void)
{
	vfork_inner();
	NO_TAIL_CALL();
}

int main(void)
{
	vfork_outer();
	return 0;
}
