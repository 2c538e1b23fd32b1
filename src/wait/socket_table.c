/*
 * Netlink's sock_diag is ten times quicker than the text in /proc/net, and alone knows a Unix
 * socket's peer. The text serves where we may not enter the namespace, or the kernel lacks it.
 *
 * pidfd_getfd and getpeername would be quicker still, but the target could notice: receiving a
 * socket moves it into our net_cls group, and holding it keeps it in the target's epoll sets after
 * the target has closed it.
 */
#include "socket_table.h"

#include "base/containers.h"
#include "target/proc_files.h"

#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static const struct {
	const char *file;
	uint8_t family, number;
} protocols[PROTOCOL_COUNT] = {
	[TCP4] = { "tcp", AF_INET, IPPROTO_TCP }, [TCP6] = { "tcp6", AF_INET6, IPPROTO_TCP },
	[UDP4] = { "udp", AF_INET, IPPROTO_UDP }, [UDP6] = { "udp6", AF_INET6, IPPROTO_UDP },
	[UNIX] = { "unix", AF_UNIX, 0 },
};

struct endpoint endpoint_make(int family, const void *address, uint16_t port)
{
	struct endpoint endpoint = { .address.s6_addr16[5] = 0xffff, .port = port };

	if (family == AF_INET)
		memcpy(&endpoint.address.s6_addr32[3], address, sizeof(struct in_addr));
	else
		memcpy(&endpoint.address, address, sizeof endpoint.address);
	return endpoint;
}

char *socket_path_copy(const char *bytes, size_t size)
{
	if (!size)
		return NULL;
	return *bytes ? xstrndup(bytes, size) : xasprintf("@%.*s", (int)size - 1, bytes + 1);
}

void socket_table_clear(struct socket_table *table)
{
	for (ptrdiff_t i = 0; i < hmlen(table->rows); i++)
		free(table->rows[i].path);
	hmfree(table->rows);
	hmfree(table->listeners);
}

/* The row of an inode, which is new and empty if there was none. */
static struct socket_row *row_of(struct socket_table *table, uint32_t inode)
{
	if (hmgeti(table->rows, inode) < 0)
		hmputs(table->rows, (struct socket_row){ .key = inode });
	return hmgetp(table->rows, inode);
}

static void set_path(struct socket_row *row, const char *bytes, size_t size)
{
	free(row->path);
	row->path = socket_path_copy(bytes, size);
}

static void add_inet(struct socket_table *table, uint32_t inode, unsigned state,
		     struct endpoint local, struct endpoint remote)
{
	if (!inode)
		return;

	struct socket_row *row = row_of(table, inode);
	row->listens = state == TCP_LISTEN;
	row->local = local;
	row->remote = remote;
	if (row->listens)
		hmput(table->listeners, local, inode);
}

/* The kernel prints an address as 32-bit words in the machine's byte order. */
static struct endpoint parse_endpoint(int family, const char *digits, uint16_t port)
{
	uint32_t words[4] = { 0 };

	sscanf(digits, "%8x%8x%8x%8x", &words[0], &words[1], &words[2], &words[3]);
	return endpoint_make(family, words, port);
}

static void parse_inet_line(struct socket_table *table, int family, const char *line)
{
	char local[33], remote[33];
	uint16_t local_port, remote_port;
	unsigned state, inode;

	if (sscanf(line, "%*s %32[0-9A-F]:%hx %32[0-9A-F]:%hx %x %*s %*s %*s %*s %*s %u", local,
		   &local_port, remote, &remote_port, &state, &inode) == 6)
		add_inet(table, inode, state, parse_endpoint(family, local, local_port),
			 parse_endpoint(family, remote, remote_port));
}

static void parse_unix_line(struct socket_table *table, const char *line)
{
	enum { ACCEPTS_CONNECTIONS = 0x10000 };
	unsigned flags, inode;
	int path_at = 0;

	if (sscanf(line, "%*s %*s %*s %x %*s %*s %u %n", &flags, &inode, &path_at) != 2 || !inode)
		return;

	struct socket_row *row = row_of(table, inode);
	row->listens = flags & ACCEPTS_CONNECTIONS;
	set_path(row, line + path_at, strlen(line + path_at));
}

void socket_table_parse(struct socket_table *table, enum protocol protocol, char *text)
{
	for (const char *line; (line = strsep(&text, "\n"));)
		if (protocol == UNIX)
			parse_unix_line(table, line);
		else
			parse_inet_line(table, protocols[protocol].family, line);
}

static void take_inet_message(struct socket_table *table, const struct inet_diag_msg *message)
{
	const struct inet_diag_sockid *id = &message->id;

	add_inet(table, message->idiag_inode, message->idiag_state,
		 endpoint_make(message->idiag_family, id->idiag_src, ntohs(id->idiag_sport)),
		 endpoint_make(message->idiag_family, id->idiag_dst, ntohs(id->idiag_dport)));
}

static void take_unix_message(struct socket_table *table, const struct unix_diag_msg *message,
			      size_t size)
{
	uint32_t inode = message->udiag_ino;

	if (!inode)
		return;
	row_of(table, inode)->listens = message->udiag_state == TCP_LISTEN;
	size -= sizeof *message;
	for (const struct rtattr *at = (const void *)(message + 1); RTA_OK(at, size);
	     at = RTA_NEXT(at, size)) {
		const uint32_t *inodes = RTA_DATA(at);

		if (at->rta_type == UNIX_DIAG_NAME)
			set_path(row_of(table, inode), RTA_DATA(at), RTA_PAYLOAD(at));
		else if (at->rta_type == UNIX_DIAG_PEER && *inodes)
			row_of(table, inode)->peer = *inodes;
		else if (at->rta_type == UNIX_DIAG_ICONS)
			for (size_t i = 0; i < RTA_PAYLOAD(at) / sizeof *inodes; i++)
				row_of(table, inodes[i])->peer = inode;
	}
}

static void *open_diag_inside(void *namespace_fd)
{
	intptr_t fd = -1;

	if (!namespace_fd || setns(*(int *)namespace_fd, CLONE_NEWNET) == 0)
		fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	return (void *)fd;
}

/* A socket stays in the namespace where it was made. A thread goes there, so that we need not. */
static int open_diag(int proc_fd)
{
	char ours[64], theirs[64];
	pthread_t thread;
	void *result;

	proc_link(AT_FDCWD, ours, sizeof ours, "/proc/self/ns/net");
	proc_link(proc_fd, theirs, sizeof theirs, "ns/net");
	if (!strcmp(ours, theirs))
		return (int)(intptr_t)open_diag_inside(NULL);

	AUTO_CLOSE int namespace_fd = openat(proc_fd, "ns/net", O_RDONLY | O_CLOEXEC);
	if (pthread_create(&thread, NULL, open_diag_inside, &namespace_fd))
		return -1;
	pthread_join(thread, &result);
	return (int)(intptr_t)result;
}

static bool request_dump(int fd, enum protocol protocol)
{
	struct {
		struct nlmsghdr header;
		union {
			struct inet_diag_req_v2 inet;
			struct unix_diag_req local;
		};
	} request = { .header = { sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP,
				  0, 0 } };

	if (protocol == UNIX)
		request.local = (struct unix_diag_req){
			.sdiag_family = AF_UNIX,
			.udiag_states = UINT32_MAX,
			.udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_ICONS,
		};
	else
		request.inet = (struct inet_diag_req_v2){
			.sdiag_family = protocols[protocol].family,
			.sdiag_protocol = protocols[protocol].number,
			/* Those that a descriptor can have, and not the many in TIME_WAIT. */
			.idiag_states = ((2U << TCP_CLOSING) - 1) & ~(1U << TCP_TIME_WAIT),
		};
	return send(fd, &request, sizeof request, 0) > 0;
}

static bool load_from_netlink(struct socket_table *table, enum protocol protocol, int proc_fd)
{
	_Alignas(struct nlmsghdr) char buffer[32768]; /* The most that the kernel sends at once. */
	AUTO_CLOSE int fd = open_diag(proc_fd);

	if (fd < 0 || !request_dump(fd, protocol))
		return false;
	for (ssize_t size; (size = recv(fd, buffer, sizeof buffer, MSG_DONTWAIT)) > 0;) {
		for (const struct nlmsghdr *at = (const void *)buffer; NLMSG_OK(at, size);
		     at = NLMSG_NEXT(at, size)) {
			if (at->nlmsg_type != SOCK_DIAG_BY_FAMILY)
				return at->nlmsg_type == NLMSG_DONE && !*(int *)NLMSG_DATA(at);
			if (protocol == UNIX)
				take_unix_message(table, NLMSG_DATA(at), NLMSG_PAYLOAD(at, 0));
			else
				take_inet_message(table, NLMSG_DATA(at));
		}
	}
	return false;
}

void socket_table_load(struct socket_table *table, enum protocol protocol, int proc_fd)
{
	socket_table_clear(table);
	if (load_from_netlink(table, protocol, proc_fd))
		return;

	AUTO_FREE char *text = proc_read(proc_fd, "net/%s", protocols[protocol].file);
	socket_table_parse(table, protocol, text);
}
