/* Blocks at the end of posix_spawn's clone, where glibc has no CFI: the child is opening a FIFO. */
#include "target.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>

static FRAME void spawner(void)
{
	char *arguments[] = { "true", NULL };
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "fifo", O_RDONLY, 0);
	ready();
	CHECK(posix_spawnp(&child, "true", &actions, NULL, arguments, environ) == 0);
}

int main(void)
{
	unlink("fifo");
	CHECK(mkfifo("fifo", 0600) == 0);
	spawner();
	return 0;
}
