/* Only sampling runs at a raised priority. */
#pragma once

#include <sys/resource.h>

/* For work that takes long and can wait, which must not take a CPU from the target. */
static inline void process_yield_priority(void)
{
	if (getpriority(PRIO_PROCESS, 0) < 0)
		setpriority(PRIO_PROCESS, 0, 0);
}
