/* Starting, watching and ending the processes of a test. */
#include "test.h"

#include "base/containers.h"
#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static char scratch[] = "/tmp/wallprof-test.XXXXXX";
static pid_t owner;
static char **kept;
static pid_t *living;

static char *keep(char *string)
{
	arrput(kept, string);
	return string;
}

#define FORMATTED(format)                                     \
	({                                                    \
		va_list arguments;                            \
		va_start(arguments, format);                  \
		char *result = xvasprintf(format, arguments); \
		va_end(arguments);                            \
		keep(result);                                 \
	})

char *text(const char *format, ...)
{
	return FORMATTED(format);
}

static pid_t spawn(const char *command, int in, int out, int err)
{
	fflush(NULL);
	pid_t pid = fork();

	assert_true(pid >= 0);
	setpgid(pid, pid);
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signal(SIGPIPE, SIG_DFL);
		signal(SIGINT, SIG_DFL);
		dup2(in, STDIN_FILENO);
		dup2(out, STDOUT_FILENO);
		dup2(err, STDERR_FILENO);
		execlp("bash", "bash", "-c", command, NULL);
		_exit(127);
	}
	arrput(living, pid);
	return pid;
}

/* Waits for a child, and kills what it left in its group while its id cannot yet be reused. */
static int reap(pid_t pid)
{
	siginfo_t info = { 0 };

	waitid(P_PID, pid, &info, WEXITED | WNOWAIT);
	kill(-pid, SIGKILL);
	waitpid(pid, NULL, 0);
	for (ptrdiff_t i = arrlen(living); i--;)
		if (living[i] == pid)
			arrdelswap(living, i);
	return info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
}

static char *contents(int fd)
{
	return keep(file_read_at(AT_FDCWD, text("/proc/self/fd/%d", fd), NULL));
}

struct run run(const char *format, ...)
{
	AUTO_CLOSE int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("out", MFD_CLOEXEC);
	AUTO_CLOSE int err = memfd_create("err", MFD_CLOEXEC);

	fcntl(out, F_SETFL, O_APPEND);
	fcntl(err, F_SETFL, O_APPEND);
	int status = reap(spawn(FORMATTED(format), in, out, err));
	struct run result = { status, contents(out), contents(err) };

	if (strstr(result.err, "Sanitizer") || strstr(result.err, ": runtime error: "))
		FAIL("%s", result.err);
	return result;
}

char *run_ok(const char *format, ...)
{
	const char *command = FORMATTED(format);
	struct run result = run("%s", command);

	if (result.status) {
		fprintf(stderr, "%s%s", result.out, result.err);
		FAIL("`%s` gave status %d", command, result.status);
	}
	return result.out;
}

struct child child_start(const char *format, ...)
{
	int in[2], out[2];

	assert_int_equal(pipe2(in, O_CLOEXEC), 0);
	assert_int_equal(pipe2(out, O_CLOEXEC), 0);
	pid_t pid = spawn(FORMATTED(format), in[0], out[1], STDERR_FILENO);
	close(in[0]);
	close(out[1]);

	struct child child = { pid, pid, fdopen(in[1], "w"), fdopen(out[0], "r") };
	setbuf(child.in, NULL);
	return child;
}

struct child target_start(const char *format, ...)
{
	const char *command = FORMATTED(format), *line;
	struct child child = child_start("%s", command);

	do {
		if (!(line = child_read_line(&child)))
			FAIL("`%s` ended before it was ready", command);
	} while (strncmp(line, "ready", 5) != 0);
	sscanf(line, "ready %d", &child.target_pid);
	return child;
}

char *child_read_line(struct child *child)
{
	char *line = NULL;
	size_t capacity = 0;
	ssize_t length = getline(&line, &capacity, child->out);

	keep(line);
	if (length < 0)
		return NULL;
	line[strcspn(line, "\n")] = '\0';
	return line;
}

struct run child_finish(struct child *child)
{
	char *rest = NULL;
	size_t capacity = 0;

	fclose(child->in);
	bool said = getdelim(&rest, &capacity, '\0', child->out) >= 0;
	keep(rest);
	fclose(child->out);
	return (struct run){ reap(child->pid), said ? rest : "", "" };
}

void child_kill(struct child *child)
{
	kill(-child->pid, SIGKILL);
	reap(child->pid);
	fclose(child->in);
	fclose(child->out);
}

static int count_threads(pid_t pid, const char *states)
{
	AUTO_FREE char *folder = xasprintf("/proc/%d/task", pid);
	DIR *tasks = opendir(folder);
	int count = 0;

	if (!tasks)
		FAIL("process %d is gone", pid);
	for (struct dirent *entry; (entry = readdir(tasks));) {
		AUTO_FREE char *path = xasprintf("%s/stat", entry->d_name);
		AUTO_FREE char *stat = file_read_at(dirfd(tasks), path, NULL);
		const char *name_end = stat && *path != '.' ? strrchr(stat, ')') : NULL;

		count += name_end && strchr(states, name_end[2]);
	}
	closedir(tasks);
	return count;
}

/* The kernel announces no change of state, so these two must poll for it. */
void await_threads(pid_t pid, const char *states, int count)
{
	while (count_threads(pid, states) < count)
		poll(NULL, 0, 1);
}

void await_blocked(pid_t pid)
{
	while (count_threads(pid, "R"))
		poll(NULL, 0, 1);
}

const char *unprivileged(void)
{
	return geteuid() ? ""
			 : "setpriv --reuid=65534 --regid=65534 --clear-groups --pdeathsig=keep";
}

const char *unshared(const char *namespaces)
{
	const char *prefix = text("unshare %s %s --fork --kill-child",
				  geteuid() ? "--map-root-user" : "", namespaces);

	if (run("%s true", prefix).status)
		skip();
	return prefix;
}

static __attribute__((constructor)) void enter_scratch(void)
{
	setenv("WALLPROF", BUILD_ROOT "/wallprof", 0);
	setenv("TARGETS", BUILD_ROOT "/tests", 0);
	setenv("SOURCE", SOURCE_ROOT, 0);
	setenv("UBSAN_OPTIONS", "halt_on_error=1:print_stacktrace=1", 0);
	signal(SIGPIPE, SIG_IGN);
	owner = getpid();
	if (!mkdtemp(scratch) || chmod(scratch, 01777) || chdir(scratch))
		abort();
}

static __attribute__((destructor)) void leave_scratch(void)
{
	if (getpid() != owner)
		return;
	while (arrlen(living)) {
		kill(-living[0], SIGKILL);
		reap(living[0]);
	}
	run("rm -rf --one-file-system %s", scratch);
}
