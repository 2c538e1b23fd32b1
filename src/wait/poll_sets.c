/* The descriptors inside poll, select and epoll: a few names, and roughly how many more. */
#include "probe.h"

#include "base/containers.h"
#include "base/hash.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum {
	SHOWN = 3,	   /* Names that fit on a line. */
	EXAMINED = 8,	   /* Each costs a system call. */
	WITH_PEERS = 2,	   /* A set this small, unless an event loop's, is a wait for one party. */
	POLL_LIMIT = 1024, /* Entries read of an array. */
	SELECT_LIMIT = 65536,
	SMALL_EPOLL = 32, /* Up to here, a set is quick enough to read for each sample. */
};

/*
 * While the kernel lists an epoll set, the target cannot use it. So a large set is listed again
 * only after this long for each member, which keeps that under a thousandth of the time.
 */
#define RELIST_NS_PER_MEMBER NS_PER_MS

struct member {
	int fd;
	enum peer_side side;
};

/* The members with the lowest numbers, in order: those are the long-lived ones. */
struct poll_set {
	struct member first[EXAMINED];
	size_t count;
};

struct epoll_entry {
	int key;
	int info_fd; /* Its file in fdinfo, or -1. */
	uint64_t listed_ns, used_ns;
	uint64_t listing_hash;
	struct poll_set set;
	struct label *label;
};

static void add_member(struct poll_set *set, int fd, unsigned events)
{
	size_t at = MIN(set->count, (size_t)EXAMINED);

	set->count++;
	for (; at && set->first[at - 1].fd > fd; at--)
		if (at < EXAMINED)
			set->first[at] = set->first[at - 1];
	if (at < EXAMINED)
		set->first[at] =
			(struct member){ fd, events & POLLOUT ? PEER_READER : PEER_WRITER };
}

/* A remote party says more about a wait than a pipe does, or the eventfd that every loop has. */
static int compare_names(const void *left, const void *right)
{
	const struct label *a = *(struct label *const *)left, *b = *(struct label *const *)right;

	return COMPARE(a->kind != WAIT_SOCKET, b->kind != WAIT_SOCKET)
		       ?: COMPARE(a->kind == WAIT_OTHER, b->kind == WAIT_OTHER)
				  ?: strcmp(a->text, b->text);
}

/* In steps of ten, so that the name holds still while connections come and go. */
static void add_rest(struct label *label, size_t rest)
{
	char text[32] = " and more";
	size_t step = 1;

	while (step * 10 <= rest)
		step *= 10;
	if (step > 1)
		snprintf(text, sizeof text, " and %zu+ more", step);
	label_add(label, text);
}

static void label_set(struct wait_probe *probe, const struct poll_set *set, bool with_peers,
		      struct label *label)
{
	struct label names[EXAMINED], *order[EXAMINED];
	size_t count = 0, shown = 0, covered = 0;

	for (size_t i = 0; i < MIN(set->count, (size_t)EXAMINED); i++) {
		enum peer_side side = with_peers ? set->first[i].side : PEER_NONE;

		order[count] = &names[count];
		label_init(order[count], WAIT_OTHER);
		count += descriptor_label(probe, set->first[i].fd, side, order[count]);
	}
	qsort(order, count, sizeof *order, compare_names);
	for (; covered < count; covered++) {
		if (covered && !strcmp(order[covered]->text, order[covered - 1]->text))
			continue;
		if (shown == SHOWN)
			break;
		label_add(label, shown++ ? ", " : "");
		label_add_apart(label, order[covered]->text, order[covered]->family);
		label->provisional |= order[covered]->provisional;
	}
	if (shown && (covered < count || set->count > EXAMINED))
		add_rest(label, set->count - shown);
}

static void read_poll(struct memory *memory, const struct call *call, struct poll_set *set)
{
	struct pollfd entries[POLL_LIMIT];
	size_t total = (uint32_t)call_int(call, 1), count = MIN(total, (size_t)POLL_LIMIT);

	if (count && !memory_read(memory, call->raw.argument[0], entries, count * sizeof *entries))
		count = 0;
	for (size_t i = 0; i < count; i++)
		if (entries[i].fd >= 0)
			add_member(set, entries[i].fd, (uint16_t)entries[i].events);
	if (set->count >= EXAMINED)
		set->count += total - count;
}

static void read_select(struct memory *memory, const struct call *call, struct poll_set *set)
{
	enum { READ, WRITE, EXCEPT, MAPS };
	uint8_t maps[MAPS][SELECT_LIMIT / CHAR_BIT];
	size_t bits = MIN((size_t)call_int(call, 0), (size_t)SELECT_LIMIT);
	size_t size = howmany(bits, CHAR_BIT);

	for (int i = 0; i < MAPS; i++) {
		uint64_t address = call->raw.argument[1 + i];

		if (!address || !memory_read(memory, address, maps[i], size))
			memset(maps[i], 0, size);
	}
	for (size_t fd = 0; fd < bits; fd++)
		if (isset(maps[READ], fd) || isset(maps[WRITE], fd) || isset(maps[EXCEPT], fd))
			add_member(set, (int)fd, isset(maps[WRITE], fd) ? POLLOUT : POLLIN);
}

/* Each member has a line "tfd: NUMBER events: HEX data: HEX pos:N ino:HEX sdev:HEX". */
static void parse_epoll(char *info, struct poll_set *set)
{
	*set = (struct poll_set){ 0 };
	for (char *at = info; at && (at = strstr(at, "\ntfd:"));) {
		int fd = (int)strtol(at + strlen("\ntfd:"), &at, 10);
		const char *events = strchr(at, ':');

		add_member(set, fd, events ? (unsigned)strtoul(events + 1, NULL, 16) : 0);
	}
}

/* A kept fdinfo file looks its descriptor up anew for each read, at a third of the cost. */
static char *read_epoll_info(struct wait_probe *probe, struct epoll_entry *entry)
{
	enum { PAGE = 4096 };
	int proc_fd = probe->target->proc_fd;

	if (entry->info_fd < 0 && entry->listed_ns)
		entry->info_fd =
			host_keep_open(probe->host, proc_fd, "fdinfo", entry->key, O_RDONLY);
	if (entry->info_fd >= 0 && entry->set.count <= SMALL_EPOLL) {
		char text[PAGE];
		ssize_t size = pread(entry->info_fd, text, sizeof text, 0);

		if (size >= 0 && size < PAGE)
			return xstrndup(text, (size_t)size);
	}
	return proc_read(proc_fd, "fdinfo/%d", entry->key);
}

/* Returns whether the label of the last listing is known to hold still. */
static bool relist(struct wait_probe *probe, struct epoll_entry *entry)
{
	uint64_t now_ns = probe->host->now_ns;
	size_t count = entry->set.count;

	/* Its members' numbers may have been reused, so they have to be looked at. */
	if (count > SMALL_EPOLL && now_ns - entry->listed_ns < count * RELIST_NS_PER_MEMBER)
		return false;

	AUTO_FREE char *info = read_epoll_info(probe, entry);
	/* The lines do not tell an eventfd from a timerfd, so the hash also changes each second. */
	uint64_t hash = hash_mix(hash_text(info ?: ""), now_ns / NS_PER_S);
	entry->listed_ns = now_ns;
	if (hash == entry->listing_hash)
		return true;
	entry->listing_hash = hash;
	parse_epoll(info, &entry->set);
	return false;
}

static void epoll_label(struct wait_probe *probe, int fd, struct label *label)
{
	uint64_t now_ns = probe->host->now_ns;

	if (hmgeti(probe->epolls, fd) < 0) {
		struct epoll_entry entry = { fd, -1, .label = XCNEW(struct label) };

		hmputs(probe->epolls, entry);
	}

	struct epoll_entry *entry = hmgetp(probe->epolls, fd);
	if (entry->used_ns != now_ns && (!relist(probe, entry) || entry->label->provisional)) {
		label_init(entry->label, WAIT_POLL);
		label_set(probe, &entry->set, entry->set.count == 1, entry->label);
	}
	entry->used_ns = now_ns;
	label_add_apart(label, entry->label->text, entry->label->family);
	label->provisional = entry->label->provisional;
}

void poll_set_label(struct wait_probe *probe, const struct call *call, struct label *label)
{
	struct poll_set set = { 0 };

	label->kind = WAIT_POLL;
	if (call->shape == CALL_EPOLL) {
		if (target_is_live(probe->target))
			epoll_label(probe, call_int(call, 0), label);
		return;
	}
	if (call->shape == CALL_POLL)
		read_poll(&probe->target->memory, call, &set);
	else
		read_select(&probe->target->memory, call, &set);
	/* With no room for any descriptor, it is a way to sleep, and aarch64's way to pause. */
	if (!call_int(call, call->shape == CALL_POLL))
		label->kind = call->timed ? WAIT_TIMER : WAIT_SIGNAL;
	label_set(probe, &set, set.count <= WITH_PEERS, label);
}

static void release(struct wait_host *host, struct epoll_entry *entry)
{
	host_close_kept(host, &entry->info_fd);
	free(entry->label);
}

void poll_sets_forget(struct wait_probe *probe, uint64_t unused_since_ns)
{
	for (ptrdiff_t i = 0; i < hmlen(probe->epolls); i++)
		if (probe->epolls[i].used_ns < unused_since_ns)
			release(probe->host, &probe->epolls[i]);
	KEEP_WHERE(probe->epolls, entry, entry->used_ns >= unused_since_ns);
}
