/* Deciding whether the modules that some samples were read by were there when those were taken. */
#pragma once

#include "module.h"

struct witness {
	struct module **used; /* An stb_ds vector of those located since the last verdict. */
	/* Verdicts since samples last held; one that found a module gone counts as the first. */
	unsigned refusals;
	uint64_t away_ns; /* Our time off the CPU, up to the last verdict. */
	/* Spans every module that has been seen to go of late, the last at `contested_ns`. */
	uint64_t contested_start, contested_end, contested_ns;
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
