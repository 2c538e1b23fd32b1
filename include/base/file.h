/* Reading files whose size is not known beforehand, such as those of /proc. */
#pragma once

#include <stddef.h>

/*
 * The whole of a trusted file, in a new buffer with a NUL added. `size` may be NULL. On failure
 * returns NULL with errno set.
 */
char *file_read_at(int dir_fd, const char *path, size_t *size);
