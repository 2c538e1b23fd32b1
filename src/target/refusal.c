#include "refusal.h"

#include "base/alloc.h"
#include "base/file.h"
#include "target/proc_text.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdint.h>
#include <sys/stat.h>

/* The kernel compares the real, effective and saved ids. */
static bool all_ids_are(const char *ids, unsigned long ours)
{
	char *rest = (char *)ids;

	for (int i = 0; i < 3; i++)
		if (strtoul(rest, &rest, 10) != ours)
			return false;
	return true;
}

struct access_facts access_facts_gather(int proc_fd)
{
	AUTO_FREE char *its = file_read_at(proc_fd, "status", NULL);
	AUTO_FREE char *ours = file_read_at(AT_FDCWD, "/proc/self/status", NULL);
	AUTO_FREE char *yama = file_read_at(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", NULL);
	struct stat file;

	if (!its || !ours || fstatat(proc_fd, "status", &file, 0) < 0)
		return (struct access_facts){ 0 };

	uint64_t our_capabilities = strtoull(proc_field(ours, "CapEff"), NULL, 16);
	uid_t its_uid = (uid_t)strtoul(proc_field(its, "Uid"), NULL, 10);
	return (struct access_facts){
		.our_uid = getuid(),
		.its_uid = its_uid,
		.same_user = all_ids_are(proc_field(its, "Uid"), getuid()) &&
			     all_ids_are(proc_field(its, "Gid"), getgid()),
		.may_trace = our_capabilities >> CAP_SYS_PTRACE & 1,
		.more_capable = strtoull(proc_field(its, "CapPrm"), NULL, 16) & ~our_capabilities,
		/* The files of a process that is not dumpable belong to root. */
		.dumpable = file.st_uid == its_uid,
		.has_memory = *proc_field(its, "VmSize"),
		.yama_scope = yama ? atoi(yama) : 0,
	};
}

void refusal_explain(const struct access_facts *facts, pid_t pid, struct error *error)
{
	enum { YAMA_DESCENDANTS = 1, YAMA_NOBODY = 3 };

	if (facts->yama_scope >= YAMA_NOBODY)
		error_set(error, "Yama's ptrace_scope is 3, which lets nobody in: "
				 "lower kernel.yama.ptrace_scope and reboot");
	else if (facts->may_trace)
		error_set(error, "a security module (SELinux, AppArmor) or a user namespace "
				 "forbids it: run wallprof unconfined, on the host");
	else if (facts->our_uid == 0)
		error_set(error, "we are root but lack CAP_SYS_PTRACE, as in a container: "
				 "start it with --cap-add=SYS_PTRACE, or run wallprof on the host");
	else if (facts->its_uid != facts->our_uid)
		error_set(error, "it belongs to another user (uid %u): use sudo", facts->its_uid);
	else if (!facts->same_user)
		error_set(error, "it runs with another user's or group's rights: use sudo");
	else if (!facts->dumpable)
		error_set(error, "it is not dumpable, since it changed its ids or called "
				 "prctl(PR_SET_DUMPABLE): use sudo");
	else if (facts->more_capable)
		error_set(error, "it holds capabilities that we lack: use sudo");
	else if (facts->yama_scope >= YAMA_DESCENDANTS)
		error_set(error,
			  "Yama's ptrace_scope is %d: use sudo, or sysctl "
			  "kernel.yama.ptrace_scope=0%s",
			  facts->yama_scope,
			  facts->yama_scope == YAMA_DESCENDANTS
				  ? ", or start it with `wallprof -- COMMAND`"
				  : "");
	else
		error_set(error, "a security module (SELinux, AppArmor) forbids it: use sudo");
	error_set(error, "not permitted to read process %d: %s", pid, error->message);
}
