/* The cache: all that is known about each address of each binary at which a frame has stood. */
#pragma once

#include "decode/decode.h"

/* What makes an address fit to be returned to. */
enum arrival_kind {
	ARRIVAL_UNCHECKED,
	ARRIVAL_CALL,	  /* It follows a call. */
	ARRIVAL_EXPECTED, /* The kernel or Go's runtime plants it: a trampoline, or goexit. */
	ARRIVAL_ENTRY,	  /* A function of libc begins there, as under makecontext's stacks. */
	ARRIVAL_NONE,
};

/* The register `target` is `base` + `offset`. */
struct relation {
	uint8_t target, base;
	int32_t offset;
};

struct site {
	uint64_t key;
	struct rule rule;
	uint8_t arrival; /* enum arrival_kind */
	bool has_relations, was_doubted;
	uint32_t last_caller; /* An index into that caller's binary's map, to be tried first. */
	struct relation *relations; /* An stb_ds vector. */
	/* If not 0, the caller is believed only if it calls this address directly. */
	uint64_t required_callee;
};

struct call_site {
	uint64_t return_address;
	uint64_t start, end; /* Of its function; 0 while unknown. */
	bool is_ambiguous;
};

/* The calls that lead to a site in a function that keeps its return address in a register. */
struct leaf {
	uint64_t key;
	struct call_site *calls; /* An stb_ds vector; NULL unless these are all the ways to it. */
};

struct sites {
	struct decoder decoder;
	struct site **by_binary; /* A vector, by binary id, of maps. */
	struct leaf *leaves;	 /* A map; see leaf_caller.h. */
};

void sites_deinit(struct sites *sites);

/* The position must be in a binary. The result lasts until the next call. */
struct site *sites_get(struct sites *sites, const struct position *position);

/* The same, and quick if `callee`, the last result or NULL, was called from there last time too. */
struct site *sites_get_caller(struct sites *sites, const struct position *position,
			      struct site *callee);

/* Of a return address. It is left until needed, since it touches the binary's code. */
enum arrival_kind site_arrival(struct site *site, const struct position *position);

/* Works out an unknown register from a known one, where the function's code proves how. */
bool site_recover(struct sites *sites, struct site *site, const struct position *position,
		  unsigned missing, struct registers *registers);

/*
 * For a site whose CFI has led to nonsense, as that of hand-written assembly may. Replaces the rule
 * if the code proves one, and says whether it did. That happens at most once.
 */
bool site_doubt(struct sites *sites, struct site *site, const struct position *position);
