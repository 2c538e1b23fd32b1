#include "target.h"

#include <sys/prctl.h>

int main(void)
{
	CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
	ready();
	block();
	return 0;
}
