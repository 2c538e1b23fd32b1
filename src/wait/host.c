#include "host.h"

#include "base/containers.h"
#include "probe.h"

struct wait_host *wait_host_create(void)
{
	struct wait_host *host = XCNEW(struct wait_host);

	/* A dump has one round, so the first credit covers a machine with 100,000 sockets. */
	host->essential = (struct budget){ 1000 * NS_PER_MS, 50 * NS_PER_MS, 25 };
	/* Enough for a few thousand descriptors at first, and then hardly to be measured. */
	host->courtesy = (struct budget){ 15 * NS_PER_MS, 5 * NS_PER_MS, 400 };
	return host;
}

void wait_host_destroy(struct wait_host *host)
{
	if (!host)
		return;
	variety_deinit(&host->things);
	variety_deinit(&host->families);
	listings_deinit(&host->listings);
	sockets_forget(host, UINT64_MAX);
	peers_forget(host, UINT64_MAX);
	shared_owners_forget(host, UINT64_MAX);
	free(host);
}

void host_begin_round(struct wait_host *host, uint64_t now_ns)
{
	if (now_ns <= host->now_ns)
		return;
	if (!host->now_ns)
		host->forgotten_ns = host->now_ns = now_ns;
	budget_earn(&host->essential, now_ns - host->now_ns);
	budget_earn(&host->courtesy, now_ns - host->now_ns);
	listings_begin_round(&host->listings, now_ns);
	host->now_ns = now_ns;
	if (now_ns - host->forgotten_ns > FORGET_NS) {
		sockets_forget(host, host->forgotten_ns);
		peers_forget(host, host->forgotten_ns);
		shared_owners_forget(host, host->forgotten_ns);
		host->forgotten_ns = now_ns;
	}
}
