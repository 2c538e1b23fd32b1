/* The kernel's side of a blocked thread's stack. */
#include "probe.h"

#include "base/containers.h"
#include "target/proc_files.h"

#include <errno.h>
#include <string.h>

stack_id wait_probe_kernel_stack(struct wait_probe *probe, pid_t tid, stack_id stack)
{
	struct profile *profile = probe->profile;
	int proc_fd = probe->target->proc_fd;

	if (!target_is_live(probe->target) || probe->kernel_refused)
		return stack;

	AUTO_FREE char *text = proc_read(proc_fd, "task/%d/stack", tid);
	if (!text && (errno == EACCES || errno == EPERM)) {
		profile_note(profile,
			     "no kernel frames: reading them takes root, with CAP_SYS_ADMIN");
		probe->kernel_refused = true;
	}
	/* Each line is "[<0>] futex_wait+0x78/0x120", and the leaf's comes first. */
	for (char *line; text && (line = strrchr(text, '>'));) {
		const char *name = line + 1 + strspn(line + 1, "] ");
		struct frame_line function = {
			profile_intern_bytes(profile, name, strcspn(name, "+\n")), 0, 0
		};

		*line = '\0';
		stack = profile_intern_stack(profile, stack,
					     profile_intern_named(profile, FRAME_KERNEL, function));
	}
	return stack;
}
