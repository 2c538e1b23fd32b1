/* Deciding whether the modules that some samples were read by were there when those were taken. */
#pragma once

#include "module.h"

struct witness {
	struct module **used; /* An stb_ds vector of those located since the last verdict. */
	bool is_retake;	      /* The last verdict had the samples taken again. */
	/* Spans every module that has been seen to go. */
	uint64_t contested_start, contested_end;
};

enum verdict {
	VERDICT_HELD,
	VERDICT_UNSURE, /* They are in place now, but may have come after the samples. */
	VERDICT_GONE,
};

void witness_add(struct witness *witness, struct module *module);

/* `earlier` is the mappings at the last verdict, or NULL if they are the same now. */
enum verdict witness_judge(struct witness *witness, struct target *target,
			   const struct maps *earlier);
void witness_deinit(struct witness *witness);
