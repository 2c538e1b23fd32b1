/* Somewhere to write: a regular file, which is replaced atomically, or a stream. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct destination {
	const char *label; /* For messages. */
	FILE *stream;	   /* Standard output, a pipe or a device; NULL for a regular file. */
	int dir_fd;	   /* Of a regular file, once symbolic links are followed. */
	char *name;	   /* Within that folder. */
};

typedef void destination_writer(FILE *out, const void *context);

/* Checks that `path` can be written, and changes nothing there. "-" is standard output. */
bool destination_open(struct destination *destination, const char *path, struct error *error);
void destination_close(struct destination *destination);

/* Whether writing would replace the file that `path` leads to. */
bool destination_replaces(const struct destination *destination, const char *path);

/* A file that fails keeps its previous contents. A pipe that nobody reads is no failure. */
bool destination_write(const struct destination *destination, destination_writer *write,
		       const void *context, struct error *error);
