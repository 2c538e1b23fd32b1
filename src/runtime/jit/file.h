/* A perf map or jitdump file of a live target, followed as it grows. */
#pragma once

#include "../interface.h"
#include "formats.h"

#include <sys/stat.h>

enum jit_format { JIT_PERF_MAP, JIT_JITDUMP };

enum { JIT_TAIL_BYTES = 64 };

struct jit_file {
	enum jit_format format;
	char *path; /* As the target spells it. */
	int fd;	    /* -1 until it is found and trusted. */
	uint64_t tried_ns;
	struct stat seen;	   /* When it was last read. */
	char tail[JIT_TAIL_BYTES]; /* Its last bytes then, to tell growth from rewriting. */
	struct jit_log log;
};

void jit_file_init(struct jit_file *file, enum jit_format format, const char *path);
void jit_file_deinit(struct jit_file *file);

/*
 * Brings `log` up to date, or returns false if that means reading more than `limit` bytes. Why a
 * file is not used goes into the profile's notes.
 */
bool jit_file_update(struct jit_file *file, const struct runtime_host *host, uint64_t limit);
