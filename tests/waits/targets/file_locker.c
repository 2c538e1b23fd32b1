/* file_locker hold|want flock|posix|ofd r|w FILE START LENGTH: ready once it holds, or before. */
#include "target.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

int main(int argc, char **argv)
{
	CHECK(argc == 7);
	int holds = !strcmp(argv[1], "hold"), writes = *argv[3] == 'w';
	int fd = open(argv[4], O_RDWR | O_CREAT, 0666);
	struct flock range = { .l_type = writes ? F_WRLCK : F_RDLCK,
			       .l_start = atoi(argv[5]),
			       .l_len = atoi(argv[6]) };

	if (!holds)
		ready();
	if (!strcmp(argv[2], "flock"))
		CHECK(flock(fd, writes ? LOCK_EX : LOCK_SH) == 0);
#if __SIZEOF_POINTER__ == 8
	else if (!strcmp(argv[2], "ofd"))
		CHECK(fcntl(fd, F_OFD_SETLKW, &range) == 0);
#endif
	else
		CHECK(fcntl(fd, F_SETLKW, &range) == 0);
	if (holds)
		ready();
	await_input();
	return 0;
}
