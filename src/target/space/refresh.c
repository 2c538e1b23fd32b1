#include "refresh.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/file.h"
#include "target/proc_text.h"

/* Readings that find the same code may take a fiftieth of the time. */
#define REPAYMENT_DIVISOR 50
/* The debt up to which a new heap, stack or piece of JIT code is worth a reading. */
#define ROUTINE_DEBT_NS (20 * NS_PER_MS)
/* The same for what may be a new library: far above, so that routine readings never bar it. */
#define URGENT_DEBT_NS (300 * NS_PER_MS)
/* Longer than a walk, so that the frames of one stack share a look at the size of the code. */
#define LOOK_INTERVAL_NS NS_PER_MS

/* It changes with nearly every dlopen, and costs the same however many mappings there are. */
static uint64_t read_code_kb(int proc_fd)
{
	AUTO_FREE char *status = file_read_at(proc_fd, "status", NULL);

	return status ? strtoull(proc_field(status, "VmLib"), NULL, 10) : 0;
}

static uint64_t debt_at(const struct refresh *refresh, uint64_t now_ns)
{
	return refresh->debt_ns -
	       MIN(refresh->debt_ns, (now_ns - refresh->read_ns) / REPAYMENT_DIVISOR);
}

struct maps refresh_read(struct refresh *refresh, int proc_fd, const struct maps *older)
{
	/* Time on the CPU, since a wait for one is no measure of the work. */
	uint64_t start_ns = thread_cpu_ns();
	uint64_t code_kb = read_code_kb(proc_fd);
	struct maps maps = maps_read(proc_fd, "maps");
	uint64_t now_ns = monotonic_ns();

	/* If it changed meanwhile, no size goes with these mappings. */
	refresh->code_kb = read_code_kb(proc_fd) == code_kb ? code_kb : UINT64_MAX;
	refresh->debt_ns = debt_at(refresh, now_ns);
	if (older && !maps_gained_code(older, &maps) && !maps_gained_code(&maps, older))
		refresh->debt_ns += thread_cpu_ns() - start_ns;
	refresh->read_ns = now_ns;
	return maps;
}

bool refresh_is_due(struct refresh *refresh, int proc_fd, uint64_t trust_ns)
{
	uint64_t now_ns = monotonic_ns(), debt_ns = debt_at(refresh, now_ns);

	if (debt_ns < ROUTINE_DEBT_NS && now_ns - refresh->read_ns >= trust_ns)
		return true;
	if (debt_ns >= URGENT_DEBT_NS || now_ns - refresh->looked_ns < LOOK_INTERVAL_NS)
		return false;
	refresh->looked_ns = now_ns;
	return read_code_kb(proc_fd) != refresh->code_kb;
}
