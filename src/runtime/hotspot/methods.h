/* Java methods, by the address of their Method: names, files and lines. */
#pragma once

#include "vm.h"

/* In place of a bytecode index, where the position in the method is not known. */
#define NO_BCI UINT32_MAX

struct method {
	uint64_t key;
	uint64_t bytecodes; /* Their address; the table of lines follows them. */
	uint32_t bytecode_count;
	bool has_lines;
	string_id name, file;
};

struct methods {
	const struct vm *vm;
	struct method *known; /* An stb_ds map, of one epoch. */
	uint64_t epoch;
};

void methods_deinit(struct methods *methods);

/* False if there is no Method at that address. */
bool methods_find(struct methods *methods, uint64_t address, struct method *method);

frame_id methods_frame(const struct methods *methods, const struct method *method, uint32_t bci);
