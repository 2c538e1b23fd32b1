/*
 * sandbox NAME,... COMMAND...: runs COMMAND as an older kernel or a container would. A NAME is bpf,
 * perf_event_open, process_vm_readv, pidfd_open or ptrace, which then fail, or a file of /proc,
 * which is then missing.
 */
#include "target.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { MOST_NAMES = 8 };

static const struct {
	const char *name;
	unsigned number;
} calls[] = {
	{ "bpf", SYS_bpf },
	{ "perf_event_open", SYS_perf_event_open },
	{ "process_vm_readv", SYS_process_vm_readv },
	{ "pidfd_open", SYS_pidfd_open },
	{ "ptrace", SYS_ptrace },
};

static const char *hidden[MOST_NAMES];
static int hidden_count;

static int filter_call(unsigned number, unsigned action, unsigned flags)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof code / sizeof *code, code };
	int result = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);

	CHECK(result >= 0);
	return result;
}

static int is_hidden(const struct seccomp_notif *request)
{
	char path[256] = "";
	struct iovec local = { path, sizeof path - 1 };
	struct iovec remote = { (void *)request->data.args[1], sizeof path - 1 };

	process_vm_readv((pid_t)request->pid, &local, 1, &remote, 1, 0);
	for (char *rest = path, *part; (part = strsep(&rest, "/"));)
		for (int i = 0; i < hidden_count; i++)
			if (!strcmp(part, hidden[i]))
				return 1;
	return 0;
}

static void serve(int listener)
{
	for (;;) {
		struct seccomp_notif request = { 0 };
		struct seccomp_notif_resp response = { 0 };

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
			continue;
		response.id = request.id;
		if (is_hidden(&request))
			response.error = -ENOENT;
		else
			response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
	}
}

/* A child answers for each openat. It opens nothing itself, and dies with us. */
static void hide_files(void)
{
	int listener =
		filter_call(SYS_openat, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		serve(listener);
	}
	close(listener);
}

int main(int argc, char **argv)
{
	unsigned refused[MOST_NAMES];
	int refused_count = 0;

	CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	for (char *rest = argv[1], *name; (name = strsep(&rest, ","));) {
		size_t i = 0;

		CHECK(hidden_count < MOST_NAMES && refused_count < MOST_NAMES);
		while (i < sizeof calls / sizeof *calls && strcmp(name, calls[i].name) != 0)
			i++;
		if (i < sizeof calls / sizeof *calls)
			refused[refused_count++] = calls[i].number;
		else
			hidden[hidden_count++] = name;
	}
	if (hidden_count)
		hide_files();
	while (refused_count)
		filter_call(refused[--refused_count], SECCOMP_RET_ERRNO | EPERM, 0);
	execvp(argv[2], argv + 2);
	perror(argv[2]);
	return 1;
}
