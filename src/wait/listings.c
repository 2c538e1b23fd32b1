#include "listings.h"

#include "base/containers.h"
#include "base/hash.h"
#include "target/proc_files.h"
#include "variety.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* Listings are dropped this often, since processes come and go. */
#define LIFETIME_NS (2 * NS_PER_S)

/* What a link costs to read, roughly, for telling how many a budget pays for. */
enum { LINK_COST_NS = 3000 };

struct open_file {
	uint64_t link_hash;
	int fd;
};

struct listing {
	pid_t key;
	uint64_t read_ns;
	struct open_file *files; /* By hash, then by number. */
};

static void drop_listings(struct listings *listings)
{
	for (ptrdiff_t i = 0; i < hmlen(listings->by_pid); i++)
		arrfree(listings->by_pid[i].files);
	hmfree(listings->by_pid);
}

void listings_begin_round(struct listings *listings, uint64_t now_ns)
{
	listings->now_ns = now_ns;
	if (now_ns - listings->emptied_ns > LIFETIME_NS) {
		drop_listings(listings);
		listings->emptied_ns = now_ns;
	}
}

void listings_deinit(struct listings *listings)
{
	drop_listings(listings);
	arrfree(listings->processes);
}

static int compare_files(const void *left, const void *right)
{
	const struct open_file *a = left, *b = right;

	return COMPARE(a->link_hash, b->link_hash) ?: COMPARE(a->fd, b->fd);
}

static struct open_file *read_files(pid_t pid, struct budget *budget)
{
	uint64_t started_ns = budget_clock_ns();
	size_t affordable = 1 + (size_t)budget->credit_ns / LINK_COST_NS;
	AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);
	AUTO_CLOSE int folder = open(path, O_PATH | O_CLOEXEC);
	AUTO_ARRAY int *numbers = proc_list(folder, affordable, ".");
	struct open_file *files = NULL;
	char link[PATH_MAX];

	array_for_each(fd, numbers)
		if (proc_link(folder, link, sizeof link, "%d", *fd))
			arrput(files, ((struct open_file){ hash_text(basename(link)), *fd }));
	array_sort(files, compare_files);
	budget_charge(budget, started_ns);
	return files;
}

static bool visit_matches(const struct listing *listing, struct search *search)
{
	uint64_t hash = hash_text(basename(search->link));
	size_t count = arrlenu(listing->files);
	size_t at = FIRST_INDEX(i, count, listing->files[i].link_hash >= hash);

	for (; at < count && listing->files[at].link_hash == hash; at++)
		if (search->visit(search, listing->key, listing->files[at].fd))
			return true;
	return false;
}

bool listings_search_process(struct listings *listings, pid_t pid, struct search *search)
{
	struct listing *old = hmgetp_null(listings->by_pid, pid);

	if (old && visit_matches(old, search))
		return true;
	if ((old && old->read_ns == listings->now_ns) || !budget_allows(search->budget))
		return false;
	if (old)
		arrfree(old->files);

	struct listing fresh = { pid, listings->now_ns, read_files(pid, search->budget) };
	hmputs(listings->by_pid, fresh);
	return visit_matches(&fresh, search);
}

bool listings_search_others(struct listings *listings, pid_t near, struct search *search)
{
	if (listings->processes_ns != listings->now_ns && budget_allows(search->budget)) {
		uint64_t started_ns = budget_clock_ns();

		arrfree(listings->processes);
		listings->processes = proc_list(AT_FDCWD, SIZE_MAX, "/proc");
		listings->processes_ns = listings->now_ns;
		budget_charge(search->budget, started_ns);
	}

	const pid_t *pids = listings->processes, self = getpid();
	ptrdiff_t count = arrlen(pids), above = 0;
	while (above < count && pids[above] < near)
		above++;
	for (ptrdiff_t below = above - 1; below >= 0 || above < count;) {
		bool go_up =
			below < 0 || (above < count && pids[above] - near <= near - pids[below]);
		pid_t pid = go_up ? pids[above++] : pids[below--];

		if (!budget_allows(search->budget))
			return false;
		if (pid != near && pid != self && listings_search_process(listings, pid, search))
			return true;
	}
	return false;
}
