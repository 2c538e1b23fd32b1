/* Waits for a second, and ends. packaging/check builds it against each C library. */
#include "../../support/target.h"

static FRAME void wait_for_work(void)
{
	sleep(1);
	NO_TAIL_CALL();
}

int main(void)
{
	wait_for_work();
	return 0;
}
