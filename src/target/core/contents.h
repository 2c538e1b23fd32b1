/* What a core file's headers and notes say. */
#pragma once

#include "target/address_space.h"
#include "target/core.h"

struct core_segment {
	uint64_t start, end;
	uint64_t file_offset, file_size; /* What lies past `file_size` was not dumped. */
	uint32_t flags;
};

struct thread_status {
	struct core_thread thread;
	uint64_t thread_pointer; /* 0 where the registers do not include it. */
};

/* Vectors are stb_ds vectors. */
struct core_contents {
	const struct arch *arch;
	struct core_segment *segments; /* In order, and not overlapping. */
	struct mapping *files;	       /* The same. Their paths point into the `Elf`. */
	struct thread_status *threads;
	char name[17];
	pid_t pid, parent_pid;
	int signal;
	uint64_t entry, vdso;
	uint64_t full_size;
	bool by_debugger;
};

/* `elf` may be NULL, or of any file of `size` bytes. Release `contents` even on failure. */
bool core_contents_parse(struct core_contents *contents, Elf *elf, uint64_t size,
			 struct error *error);
void core_contents_deinit(struct core_contents *contents);

/* Files and anonymous memory together, in order, as a new vector. */
struct mapping *core_contents_mappings(const struct core_contents *contents);

/* The segment that holds an address; or NULL. */
const struct core_segment *core_contents_segment(const struct core_contents *contents,
						 uint64_t address);
