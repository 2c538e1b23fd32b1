/* The running kernel's own description of its types (BTF), read in one pass and never held whole.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The offset in bytes of a structure's member; or, with no member, the id of a function. */
struct kernel_question {
	const char *name, *member;
};

enum { KERNEL_MOST_QUESTIONS = 16 };

/* False unless each question has its answer. */
bool kernel_types_ask(FILE *btf, const struct kernel_question *questions, size_t count,
		      uint32_t *answers);
