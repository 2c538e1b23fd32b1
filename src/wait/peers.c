/* The process at the other end of a pipe or a local socket. */
#include "probe.h"

#include "base/containers.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* The answer is kept even if it is nobody, so that a descriptor keeps one name. */
struct peer {
	struct peer_key {
		uint32_t inode, side;
	} key;
	uint64_t used_ns;
	struct holder holder;
};

struct peer_search {
	struct search search;
	enum peer_side side;
	pid_t found;
};

static bool is_wanted_end(struct search *search, pid_t pid, int fd)
{
	struct peer_search *wanted = (struct peer_search *)search;
	char link[64];

	proc_link(AT_FDCWD, link, sizeof link, "/proc/%d/fd/%d", pid, fd);
	if (strcmp(link, search->link) != 0)
		return false;
	if (wanted->side != PEER_ANY) {
		AUTO_FREE char *info = proc_read(AT_FDCWD, "/proc/%d/fdinfo/%d", pid, fd);
		long useless = wanted->side == PEER_WRITER ? O_RDONLY : O_WRONLY;

		if (!info || (strtol(proc_field(info, "flags"), NULL, 8) & O_ACCMODE) == useless)
			return false;
	}
	wanted->found = pid;
	return true;
}

/*
 * Most pipes and socket pairs join two threads, so the target itself comes first. Its children then
 * take precedence, since a parent often keeps the end that it gave away.
 */
static pid_t search_peer(struct wait_probe *probe, const char *link, enum peer_side side)
{
	struct listings *listings = &probe->host->listings;
	struct peer_search wanted = { { link, &probe->host->courtesy, is_wanted_end }, side, 0 };
	pid_t pid = probe->target->pid;

	if (!listings_search_process(listings, pid, &wanted.search)) {
		listings_search_others(listings, pid, &wanted.search);
	} else if (side != PEER_ANY && budget_allows(wanted.search.budget)) {
		AUTO_ARRAY pid_t *children = children_of(probe->target, pid);

		array_for_each(child, children)
			if (listings_search_process(listings, *child, &wanted.search))
				break;
	}
	return wanted.found;
}

void peer_label(struct wait_probe *probe, const char *type, uint32_t inode, enum peer_side side,
		struct label *label)
{
	struct wait_host *host = probe->host;
	struct peer_key key = { inode, side };

	if (hmgeti(host->peers, key) < 0) {
		AUTO_FREE char *link = xasprintf("%s:[%u]", type, inode);
		pid_t pid = budget_allows(&host->courtesy) ? search_peer(probe, link, side) : 0;
		struct peer peer = { .key = key };

		if (pid) {
			uint64_t started_ns = budget_clock_ns();

			peer.holder = holder_of_task(OWNER_PROCESS, pid, pid);
			budget_charge(&host->courtesy, started_ns);
		}
		hmputs(host->peers, peer);
	}

	struct peer *peer = hmgetp(host->peers, key);
	peer->used_ns = host->now_ns;
	if (peer->holder.owner == OWNER_PROCESS && peer->holder.pid != probe->target->pid)
		label_add_process(label, peer->holder.pid, peer->holder.name);
}

void peers_forget(struct wait_host *host, uint64_t unused_since_ns)
{
	KEEP_WHERE(host->peers, peer, peer->used_ns >= unused_since_ns);
}
