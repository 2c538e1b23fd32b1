#include "debuginfod.h"

#include "base/clock.h"
#include "base/containers.h"
#include "debug_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#define PROGRAM "debuginfod-find"

/* For a server to start answering. Its default of 90 s is too long for someone on call. */
#define DEFAULT_TIMEOUT "DEBUGINFOD_TIMEOUT=10"
/* A server that has kept us waiting this long for nothing is not asked again. */
#define SLOW_FAILURE_NS (900 * NS_PER_MS)
/* For one file, however steadily it arrives: some gigabytes on a fast line. */
#define TRANSFER_LIMIT_MS 120000

/* Returns an error number. The program prints the path of the file in its cache. */
static int start_program(const char *build_id, int output_fd, pid_t *pid)
{
	char *arguments[] = { PROGRAM, "debuginfo", (char *)build_id, NULL };
	AUTO_ARRAY char **environment = NULL;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t no_signals;

	/* The user's own settings come first, and so win. */
	for (char **variable = environ; *variable; variable++)
		arrput(environment, *variable);
	arrput(environment, DEFAULT_TIMEOUT);
	arrput(environment, "DEBUGINFOD_RETRY_LIMIT=0");
	arrput(environment, NULL);

	sigemptyset(&no_signals);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &no_signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

	int error = posix_spawnp(pid, PROGRAM, &actions, &attributes, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

/* Returns an error number. `path` is left empty if no file came. */
static int run_program(const char *build_id, char path[PATH_MAX])
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;

	AUTO_CLOSE int input_fd = ends[0];
	int error = start_program(build_id, ends[1], &pid);
	close(ends[1]);
	if (error)
		return error;

	/* It writes once, as it ends. */
	if (TEMP_FAILURE_RETRY(
		    poll(&(struct pollfd){ input_fd, POLLIN, 0 }, 1, TRANSFER_LIMIT_MS)) <= 0)
		kill(pid, SIGKILL);
	else if (read(input_fd, path, PATH_MAX - 1) > 0)
		path[strcspn(path, "\n")] = '\0';
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return 0;
}

static struct image *give_up(struct debuginfod *client, const char *what, const char *why)
{
	profile_note(client->profile, "--debuginfod: %s: %s", what, why);
	client->enabled = false;
	return NULL;
}

struct image *debuginfod_fetch(struct debuginfod *client, const char *build_id)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	char path[PATH_MAX] = "";

	if (!client->enabled || !build_id[0])
		return NULL;
	if (!servers || !servers[0])
		return give_up(client, "no server to ask", "DEBUGINFOD_URLS is not set");

	uint64_t start_ns = monotonic_ns();
	int error = run_program(build_id, path);
	if (error)
		return give_up(client, "cannot run " PROGRAM, strerror(error));
	if (path[0])
		return debug_file_open(path, build_id);
	if (monotonic_ns() - start_ns >= SLOW_FAILURE_NS)
		return give_up(client, "some files were not fetched", "the server timed out");
	return NULL;
}
