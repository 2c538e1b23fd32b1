/* Spins on the clock. A spinner that gives up its CPU has been stopped: it reports those pauses. */
#include "target.h"

#include "target_threads.h"

#include <sys/resource.h>

enum { SHORTEST_GAP_NS = 3000, CAPACITY = 1 << 20 };

static long long pauses_ns[CAPACITY];
static long count;

static long voluntary_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static FRAME void *spin(void *unused)
{
	long seen = voluntary_switches();

	for (long long last = now_ns(), now; !done; last = now) {
		if ((now = now_ns()) - last < SHORTEST_GAP_NS)
			continue;

		long switches = voluntary_switches();
		if (switches != seen && count < CAPACITY)
			pauses_ns[count++] = now - last;
		seen = switches;
		now = now_ns();
	}
	return unused;
}

static int ascending(const void *a, const void *b)
{
	long long x = *(const long long *)a, y = *(const long long *)b;

	return (x > y) - (x < y);
}

int main(void)
{
	/* Touched now, since a page fault can be a voluntary switch too. */
	voluntary_switches();
	now_ns();

	pthread_t thread = start_thread_named("spin", spin, NULL);
	run_until_input_ends();
	pthread_join(thread, NULL);
	qsort(pauses_ns, count, sizeof *pauses_ns, ascending);
	printf("pauses=%ld median_us=%lld longest_us=%lld\n", count, pauses_ns[count / 2] / 1000,
	       pauses_ns[count ? count - 1 : 0] / 1000);
	return 0;
}
