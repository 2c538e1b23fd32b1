/* stuck_spawn FIFO: starts a child that hangs in opening the FIFO, before its exec. */
#include "target.h"

#include <fcntl.h>
#include <spawn.h>

int main(int argc, char **argv)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;

	CHECK(argc == 2);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, argv[1], O_RDONLY, 0);
	ready();
	return posix_spawn(&pid, argv[0], &actions, NULL, argv, environ);
}
