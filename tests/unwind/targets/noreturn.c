/* The return address into ends_in_call is the first byte of next_function. */
#include "target.h"

static FRAME __attribute__((noreturn)) void never_returns(void)
{
	ready();
	block();
	exit(0);
}
static FRAME void ends_in_call(void)
{
	never_returns();
}
FRAME int next_function(int x)
{
	return x + 1;
}
static FRAME void noreturn_outer(void)
{
	ends_in_call();
	NO_TAIL_CALL();
}

int main(void)
{
	noreturn_outer();
	return 0;
}
