#include "wait/wait.h"

#include "base/alloc.h"

struct wait_probe {
	struct target *target;
	struct profile *profile;
};

struct wait_host *wait_host_create(void)
{
	return NULL;
}

void wait_host_destroy(struct wait_host *host)
{
	free(host);
}

struct wait_probe *wait_probe_create(struct target *target, struct profile *profile)
{
	struct wait_probe probe = { target, profile };

	return xmemdup(&probe, sizeof probe, sizeof probe);
}

void wait_probe_destroy(struct wait_probe *probe)
{
	free(probe);
}

void wait_probe_share(struct wait_probe *probe, struct wait_host *host)
{
	(void)probe, (void)host;
}

void wait_probe_begin_round(struct wait_probe *probe, uint64_t now_ns)
{
	(void)probe, (void)now_ns;
}

void wait_probe_describe(struct wait_probe *probe, const struct snapshot *snapshot,
			 const struct backtrace *trace, struct wait *wait)
{
	const char *name = snapshot->arch->syscall_name(snapshot->syscall.number);

	(void)trace;
	*wait = (struct wait){ .syscall = name ? profile_intern(probe->profile, name) : 0 };
}

bool wait_probe_watches(struct wait_probe *probe, pid_t tid)
{
	(void)probe, (void)tid;
	return false;
}

void wait_probe_refresh(struct wait_probe *probe, pid_t tid, const struct syscall *syscall,
			struct wait *wait)
{
	(void)probe, (void)tid, (void)syscall, (void)wait;
}

stack_id wait_probe_kernel_stack(struct wait_probe *probe, pid_t tid, stack_id stack)
{
	(void)probe, (void)tid;
	return stack;
}
