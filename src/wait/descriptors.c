/*
 * Names for descriptors and paths. The link in /proc/PID/fd is read each time, because numbers are
 * reused at once. It is never followed to a file, whose filesystem may be what hangs.
 */
#include "probe.h"

#include "base/text.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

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

	if (!proc_link(probe->target->proc_fd, link, sizeof link, "fd/%d", fd))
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
