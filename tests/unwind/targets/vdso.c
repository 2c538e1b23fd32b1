/* Spends nearly all its time in the vDSO's clock_gettime. */
#include "target.h"

static FRAME void spin_inner(void)
{
	long long until = now_ns() + LIFETIME_S * 1000000000LL;
	ready();
	while (now_ns() < until)
		;
}

static FRAME void spin_outer(void)
{
	spin_inner();
	NO_TAIL_CALL();
}

int main(void)
{
	spin_outer();
	return 0;
}
