#include "host.h"

#include "base/containers.h"
#include "file_locks.h"
#include "probe.h"

#include <fcntl.h>

/* Of our descriptors, which may be scarce, probes keep one in this many, and no more than that. */
enum { KEPT_PART = 32, MOST_KEPT = 256 };

struct wait_host *wait_host_create(void)
{
	struct wait_host *host = XCNEW(struct wait_host);

	host->spare_descriptors = MIN(getdtablesize() / KEPT_PART, MOST_KEPT);
	/* A dump has one round, so the first credit covers a machine with 100,000 sockets. */
	host->essential = (struct budget){ 1000 * NS_PER_MS, 200 * NS_PER_MS, 25 };
	/* Enough for a few thousand descriptors at first, and then hardly to be measured. */
	host->courtesy = (struct budget){ 15 * NS_PER_MS, 15 * NS_PER_MS, 400 };
	return host;
}

static void forget(struct wait_host *host, uint64_t unused_since_ns)
{
	sockets_forget(host, unused_since_ns);
	peers_forget(host, unused_since_ns);
	shared_owners_forget(host, unused_since_ns);
	file_locks_forget(host);
}

void wait_host_destroy(struct wait_host *host)
{
	if (!host)
		return;
	forget(host, UINT64_MAX);
	variety_deinit(&host->things);
	variety_deinit(&host->families);
	listings_deinit(&host->listings);
	free(host);
}

void host_begin_round(struct wait_host *host, uint64_t now_ns)
{
	if (now_ns <= host->now_ns)
		return;
	if (host->first_ns) {
		budget_earn(&host->essential, now_ns - host->now_ns);
		budget_earn(&host->courtesy, now_ns - host->now_ns);
	}
	listings_begin_round(&host->listings, now_ns);
	host->now_ns = now_ns;
	if (now_ns - host->forgotten_ns > FORGET_NS) {
		forget(host, host->forgotten_ns);
		host->forgotten_ns = now_ns;
	}
}

int host_keep_open(struct wait_host *host, int proc_fd, const char *folder, int number, int flags)
{
	if (!host->spare_descriptors)
		return -1;

	AUTO_FREE char *path = xasprintf("%s/%d", folder, number);
	int fd = openat(proc_fd, path, flags | O_CLOEXEC);
	host->spare_descriptors -= fd >= 0;
	return fd;
}

void host_close_kept(struct wait_host *host, int *fd)
{
	host->spare_descriptors += *fd >= 0;
	close_pointee(fd);
}
