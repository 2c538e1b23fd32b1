/* A target that never ran: one ELF file, mapped as it would be, and a stack that a test fills. */
#pragma once

#include "target/target.h"
#include "unwind/unwind.h"

#define MADE_UP_BASE UINT64_C(0x10000000)
#define MADE_UP_STACK UINT64_C(0x70000000)

struct made_up {
	struct target target;
	struct profile profile;
	struct binary_set *binaries;
	struct binary *binary;
	struct mapping code; /* Its executable segment. */
	char *file;
	size_t file_size;
	uint64_t stack[256];
};

/* The file must be position-independent, and its path absolute. */
void made_up_open(struct made_up *made_up, const char *path);
void made_up_close(struct made_up *made_up);

/* Where a symbol is mapped. */
uint64_t made_up_address(struct made_up *made_up, const char *symbol);
