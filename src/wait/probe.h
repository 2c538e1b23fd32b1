/* The probe's state, and its parts: one for each sort of thing that a thread can wait for. */
#pragma once

#include "call.h"
#include "holder.h"
#include "host.h"
#include "label.h"
#include "lock_layout.h"

/* The maps are stb_ds maps, each kept by one part. */
struct wait_probe {
	struct target *target;
	struct profile *profile;
	struct wait_host *host, *own_host;
	struct tids *tids;
	uint64_t round_ns, forgotten_ns; /* The host's, as it last saw them. */
	uint64_t network; /* The inode of its network namespace; 0 until it is needed. */
	bool kernel_refused;

	struct known_call *calls;
	struct watch_entry *watches;
	struct origin_entry *origins;
	struct lock_entry *locks;
	struct owner_entry *owners;
	struct epoll_entry *epolls;
	struct link_entry *links;
};

/* call_label.c: for any call but those that wait for a lock. */
void call_label(struct wait_probe *probe, pid_t tid, const struct call *call, struct label *label);

/* descriptors.c */

/* Which process to name beside a pipe or a local socket. */
enum peer_side { PEER_NONE, PEER_ANY, PEER_WRITER, PEER_READER };

/* Appends a descriptor's name and sets the label's kind. False if it is not open. */
bool descriptor_label(struct wait_probe *probe, int fd, enum peer_side side, struct label *label);

void descriptors_forget(struct wait_probe *probe);

/* For a call of the shape CALL_PATH or CALL_PATH_AT. */
void path_call_label(struct wait_probe *probe, const struct call *call, struct label *label);

/* peers.c: appends the process that has "TYPE:[INODE]" open, if that is quick to find. */
void peer_label(struct wait_probe *probe, const char *type, uint32_t inode, enum peer_side side,
		struct label *label);
void peers_forget(struct wait_host *host, uint64_t unused_since_ns);

/* sockets.c */
void socket_label(struct wait_probe *probe, int fd, uint32_t inode, bool with_peer,
		  struct label *label);
void connect_label(struct wait_probe *probe, const struct call *call, struct label *label);
void sockets_forget(struct wait_host *host, uint64_t unused_since_ns);

/* poll_sets.c: for CALL_POLL, CALL_SELECT and CALL_EPOLL. */
void poll_set_label(struct wait_probe *probe, const struct call *call, struct label *label);
void poll_sets_forget(struct wait_probe *probe, uint64_t unused_since_ns);

/* children.c */

/* The processes that one thread has started, as a new stb_ds vector. */
pid_t *children_of(const struct target *target, pid_t tid);

/* For CALL_WAIT_PID, CALL_WAIT_ID and CALL_VFORK. */
void child_label(struct wait_probe *probe, pid_t tid, const struct call *call, struct label *label);

/* lock_origin.c: which function made a futex call. `site` identifies the top of the trace. */
enum lock_origin lock_origin_find(struct wait_probe *probe, const struct backtrace *trace,
				  uint64_t site, const struct call *call);
void lock_origins_forget(struct wait_probe *probe);

/* locks.c */

/* What a futex belongs to, and who holds that. Its waiters share one read in each round. */
struct lock lock_examine(struct wait_probe *probe, pid_t waiter, const struct futex_wait *futex,
			 uint64_t site, struct holder *holder);

/* Appends the symbol, or else the shared file, that a lock lies in. */
void lock_label(const struct lock *lock, const struct location *location, struct label *label);
void locks_forget(struct wait_probe *probe);

/* owners.c: the thread that a lock of OWNER_THREAD means by the id that it holds. */
struct holder owner_find(struct wait_probe *probe, const struct lock *lock);
void owners_forget(struct wait_probe *probe);
void shared_owners_forget(struct wait_host *host, uint64_t unused_since_ns);
