/* Holds each thread of a process as a debugger would, so that nothing else can stop it. */
#include "target.h"

#include <dirent.h>
#include <sys/ptrace.h>

int main(int argc, char **argv)
{
	char path[64];

	CHECK(argc == 2);
	snprintf(path, sizeof(path), "/proc/%s/task", argv[1]);

	DIR *threads = opendir(path);
	CHECK(threads);
	for (const struct dirent *thread; (thread = readdir(threads));)
		if (atoi(thread->d_name))
			CHECK(ptrace(PTRACE_SEIZE, atoi(thread->d_name), NULL, NULL) == 0);
	closedir(threads);
	ready();
	block();
}
