#include "tripwire.h"

#include "base/alloc.h"

#include <sys/mman.h>
#include <sys/syscall.h>

bool tripwire_lay(struct tripwire *tripwire, pid_t tid)
{
	struct perf_event_attr attributes = {
		.size = sizeof attributes,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *page = fd < 0 ? MAP_FAILED
			    : mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return false;
	/* The kernel's sequence is odd only during a write, so the first check fails. */
	*tripwire = (struct tripwire){ page, UINT32_MAX };
	return true;
}

void tripwire_remove(struct tripwire *tripwire)
{
	if (tripwire->page)
		munmap(tripwire->page, (size_t)getpagesize());
	tripwire->page = NULL;
}
