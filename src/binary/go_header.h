/* Finding Go's table of functions in an image, and its parts. */
#pragma once

#include "image.h"

/* Each is named for the first release to write it. */
enum go_format { GO_1_16, GO_1_18, GO_1_20 };

struct go_table {
	const struct image *image;
	uint64_t file_vaddr;
	enum go_format format;
	uint8_t word_size;
	uint8_t instruction_size; /* The unit of distances in `values`. */
	uint64_t function_count;
	uint64_t text;	 /* What entries count from; 0 where they are addresses. */
	uint64_t module; /* The address of the runtime's moduledata; 0 until it is looked for. */

	/* Each runs on to the end of the segment. */
	struct bytes names, units, files, values, functions;
};

/* False if the image has none. The image must outlive the table. */
bool go_table_find(struct go_table *table, const struct image *image);

/* What offsets to a function's further data count from, since Go 1.18; 0 if it is unknown. */
uint64_t go_table_data_base(struct go_table *table);
