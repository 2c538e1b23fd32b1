/*
 * Names for descriptors and paths. The link in /proc/PID/fd is read each time, because numbers are
 * reused at once. It is never followed to a file, whose filesystem may be what hangs.
 */
#include "probe.h"

#include "base/containers.h"
#include "base/text.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Our descriptors are scarce, so only a link that is read again and again gets one. */
enum { READS_BEFORE_KEEPING = 4 };

struct link_entry {
	int key;
	int link_fd; /* The link itself, not its file; or -1. */
	unsigned reads;
};

/* A link that is kept open looks its descriptor up anew for each read, at a third of the cost. */
static bool read_link(struct wait_probe *probe, int fd, char *link, size_t size)
{
	int proc_fd = probe->target->proc_fd;

	if (hmgeti(probe->links, fd) < 0)
		hmputs(probe->links, ((struct link_entry){ .key = fd, .link_fd = -1 }));

	struct link_entry *entry = hmgetp(probe->links, fd);
	if (++entry->reads == READS_BEFORE_KEEPING)
		entry->link_fd =
			host_keep_open(probe->host, proc_fd, "fd", fd, O_PATH | O_NOFOLLOW);
	return entry->link_fd >= 0 ? proc_link(entry->link_fd, link, size, "%s", "")
				   : proc_link(proc_fd, link, size, "fd/%d", fd);
}

void descriptors_forget(struct wait_probe *probe)
{
	for (ptrdiff_t i = 0; i < hmlen(probe->links); i++)
		host_close_kept(probe->host, &probe->links[i].link_fd);
	hmfree(probe->links);
}

static void pipe_label(struct wait_probe *probe, const char *link, uint32_t inode,
		       enum peer_side side, struct label *label)
{
	label->kind = WAIT_PIPE;
	if (side == PEER_NONE) {
		label_add(label, "pipe");
		return;
	}
	label_add_apart(label, link, "pipe");
	if (side != PEER_ANY)
		peer_label(probe, "pipe", inode, side, label);
}

/* "[eventfd]", "inotify" and the like. */
static void anonymous_label(char *name, struct label *label)
{
	name += *name == '[';
	name[strcspn(name, "]")] = '\0';
	label->kind = !strcmp(name, "timerfd")	  ? WAIT_TIMER
		      : !strcmp(name, "signalfd") ? WAIT_SIGNAL
						  : WAIT_OTHER;
	label_add(label, strcmp(name, "eventpoll") ? name : "epoll");
}

bool descriptor_label(struct wait_probe *probe, int fd, enum peer_side side, struct label *label)
{
	char link[LABEL_SIZE + 1];
	const char *rest;

	if (!read_link(probe, fd, link, sizeof link))
		return false;
	if ((rest = after_prefix(link, "socket:["))) {
		label->kind = WAIT_SOCKET;
		socket_label(probe, fd, (uint32_t)strtoul(rest, NULL, 10), side != PEER_NONE,
			     label);
	} else if ((rest = after_prefix(link, "pipe:["))) {
		pipe_label(probe, link, (uint32_t)strtoul(rest, NULL, 10), side, label);
	} else if ((rest = after_prefix(link, "anon_inode:"))) {
		anonymous_label(link + (rest - link), label);
	} else {
		/* Whoever reads a terminal waits for a person, not for a disk. */
		bool is_terminal = starts_with(link, "/dev/pts/") ||
				   starts_with(link, "/dev/tty") || starts_with(link, "/dev/ptmx");

		label->kind = is_terminal ? WAIT_PIPE : WAIT_FILE;
		label_add_path(label, link);
	}
	return true;
}

void path_call_label(struct wait_probe *probe, const struct call *call, struct label *label)
{
	struct target *target = probe->target;
	bool has_folder = call->shape == CALL_PATH_AT;
	int folder_fd = has_folder ? call_int(call, 0) : AT_FDCWD;
	char path[LABEL_SIZE + 1], folder[LABEL_SIZE];
	size_t size = target->memory.read(&target->memory, call->raw.argument[has_folder], path,
					  LABEL_SIZE);

	path[size] = '\0';
	if (!*path) {
		descriptor_label(probe, folder_fd, PEER_NONE, label);
		return;
	}
	if (*path != '/' &&
	    (folder_fd == AT_FDCWD
		     ? proc_link(target->proc_fd, folder, sizeof folder, "cwd")
		     : proc_link(target->proc_fd, folder, sizeof folder, "fd/%d", folder_fd))) {
		label_add(label, folder);
		label_add(label, folder[1] ? "/" : "");
	}
	label->kind = WAIT_FILE;
	label_add_path(label, path);
}
