/* What is known of the machine. Each part is kept by the file that it is named after. */
#pragma once

#include "listings.h"
#include "variety.h"
#include "wait/wait.h"

/*
 * Whatever can be found out again is forgotten this often. That bounds both memory and how long a
 * changed fact is believed.
 */
#define FORGET_NS (5 * NS_PER_S)

/* Rebuilds an stb_ds map from the entries for which `condition` holds. */
#define KEEP_WHERE(map, entry, condition)                                              \
	do {                                                                           \
		__typeof__(map) old_ = TAKE(map);                                      \
		for (ptrdiff_t i_ = 0; i_ < hmlen(old_); i_++) {                       \
			__typeof__(map) entry = &old_[i_]; /* NOLINT(*-parentheses) */ \
			if (condition)                                                 \
				hmputs(map, *(entry));                                 \
		}                                                                      \
		hmfree(old_);                                                          \
	} while (0)

struct wait_host {
	uint64_t now_ns;   /* It also identifies the round. */
	uint64_t first_ns; /* Of the first round in which a wait was described. */
	uint64_t forgotten_ns;
	struct budget essential; /* For addresses and holders. */
	struct budget courtesy;	 /* For the process at a pipe's or a socket's other end. */
	struct variety things, families;
	struct listings listings;
	struct network *networks;
	struct peer *peers;
	struct held_locks *held_locks;
	struct lock_hint *lock_hints;
	struct owner_entry *shared_owners;
	struct foreign_threads *foreign_threads;
	int spare_descriptors; /* How many more the probes may keep open. */
};

void host_begin_round(struct wait_host *host, uint64_t now_ns);

/* Opens FOLDER/NUMBER in a process's /proc folder, to keep. -1 if too many are kept already. */
int host_keep_open(struct wait_host *host, int proc_fd, const char *folder, int number, int flags);
void host_close_kept(struct wait_host *host, int *fd);
