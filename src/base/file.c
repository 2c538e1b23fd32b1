#include "base/file.h"

#include "base/alloc.h"

#include <fcntl.h>

char *file_read_at(int dir_fd, const char *path, size_t *size)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;

	size_t capacity = 4096, used = 0;
	char *bytes = xmalloc(capacity);
	for (ssize_t count; (count = read(fd, bytes + used, capacity - used - 1));) {
		if (count < 0) {
			free(bytes);
			return NULL;
		}
		used += (size_t)count;
		if (used > capacity / 2)
			bytes = xrealloc(bytes, capacity *= 2);
	}
	bytes[used] = '\0';
	if (size)
		*size = used;
	return bytes;
}
