/* Link with chain.c: sets a name that every thread inherits and that trips naive /proc parsers. */
#include "target.h"

#include <sys/prctl.h>

static __attribute__((constructor)) void set_name(void)
{
	CHECK(prctl(PR_SET_NAME, "a) Z 1;b\nc\xff\xc3") == 0);
}
