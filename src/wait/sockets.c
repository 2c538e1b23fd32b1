/* Names for sockets. None holds a client's own port, which differs for each connection. */
#include "probe.h"

#include "base/containers.h"
#include "socket_table.h"
#include "target/proc_files.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <sys/xattr.h>

/* How long to believe a row that can change, or that a socket has none. */
#define RECHECK_NS NS_PER_S

enum { PROTOCOL_NAME_SIZE = 32 };

/* A socket that no table lists: of another protocol or namespace, or closed. */
struct stray {
	uint32_t key;
	uint64_t checked_ns;
	char protocol[PROTOCOL_NAME_SIZE];
};

struct network {
	uint64_t key; /* The namespace's inode. */
	uint64_t used_ns, loaded_ns[PROTOCOL_COUNT];
	struct socket_table tables[PROTOCOL_COUNT];
	struct stray *strays;
};

static const struct {
	const char *kernel_name, *word;
} protocols[PROTOCOL_COUNT] = {
	[TCP4] = { "tcp", "tcp" },   [TCP6] = { "tcpv6", "tcp" }, [UDP4] = { "udp", "udp" },
	[UDP6] = { "udpv6", "udp" }, [UNIX] = { "unix", "unix" },
};

static struct network *network_of(struct wait_probe *probe)
{
	struct wait_host *host = probe->host;
	char link[64];

	if (!probe->network && proc_link(probe->target->proc_fd, link, sizeof link, "ns/net"))
		probe->network = strtoull(link + strcspn(link, "0123456789"), NULL, 10);
	if (hmgeti(host->networks, probe->network) < 0)
		hmputs(host->networks, (struct network){ .key = probe->network });

	struct network *network = hmgetp(host->networks, probe->network);
	network->used_ns = host->now_ns;
	return network;
}

void sockets_forget(struct wait_host *host, uint64_t unused_since_ns)
{
	for (ptrdiff_t i = 0; i < hmlen(host->networks); i++) {
		struct network *network = &host->networks[i];

		hmfree(network->strays);
		for (int table = 0; network->used_ns < unused_since_ns && table < PROTOCOL_COUNT;
		     table++)
			socket_table_clear(&network->tables[table]);
	}
	KEEP_WHERE(host->networks, network, network->used_ns >= unused_since_ns);
}

/* Reads a table again, at most once in a round. False if there is no time for that now. */
static bool reload(struct wait_probe *probe, struct network *network, enum protocol protocol)
{
	struct wait_host *host = probe->host;

	if (network->loaded_ns[protocol] == host->now_ns || !budget_allows(&host->essential))
		return false;

	uint64_t started_ns = budget_clock_ns();
	socket_table_load(&network->tables[protocol], protocol, probe->target->proc_fd);
	network->loaded_ns[protocol] = host->now_ns;
	budget_charge(&host->essential, started_ns);
	return true;
}

/* Asks the socket, as "tcpv6" or "netlink". Returns PROTOCOL_COUNT for one without a table. */
static enum protocol ask_protocol(const struct target *target, int fd, char *name)
{
	char path[64];
	enum protocol protocol = 0;

	snprintf(path, sizeof path, "/proc/%d/fd/%d", target->reader_tid, fd);
	memset(name, 0, PROTOCOL_NAME_SIZE);
	if (getxattr(path, "system.sockprotoname", name, PROTOCOL_NAME_SIZE - 1) <= 0)
		strcpy(name, "socket");	 /* NOLINT(*.strcpy): it fits */
	name[strcspn(name, "-")] = '\0'; /* "UNIX-STREAM" */
	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	while (protocol < PROTOCOL_COUNT && strcmp(name, protocols[protocol].kernel_name) != 0)
		protocol++;
	return protocol;
}

static bool is_wildcard(const struct in6_addr *address)
{
	return IN6_IS_ADDR_UNSPECIFIED(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && !address->s6_addr32[3]);
}

static bool is_loopback(const struct in6_addr *address)
{
	return IN6_IS_ADDR_LOOPBACK(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

static void add_address(struct label *label, const struct in6_addr *address, bool in_family)
{
	bool is_v4 = IN6_IS_ADDR_V4MAPPED(address);
	char text[INET6_ADDRSTRLEN + 2] = "[";

	if (is_v4) {
		inet_ntop(AF_INET, &address->s6_addr32[3], text, sizeof text);
	} else {
		inet_ntop(AF_INET6, address, text + 1, INET6_ADDRSTRLEN);
		text[strlen(text)] = ']';
	}
	label_add_apart(label, text, in_family ? text : "*");
}

static void add_endpoint(struct label *label, const struct endpoint *endpoint, bool in_family)
{
	char port[16];

	snprintf(port, sizeof port, ":%u", endpoint->port);
	add_address(label, &endpoint->address, in_family);
	label_add(label, port);
}

/* The inode of the socket that takes connections to an endpoint; or 0. */
static uint32_t find_listener(struct socket_table *table, struct endpoint endpoint)
{
	static const struct in6_addr any;
	struct endpoint any4 = endpoint_make(AF_INET, &any, (uint16_t)endpoint.port);
	struct endpoint any6 = endpoint_make(AF_INET6, &any, (uint16_t)endpoint.port);
	uint32_t inode = hmget(table->listeners, endpoint);

	if (!inode && IN6_IS_ADDR_V4MAPPED(&endpoint.address))
		inode = hmget(table->listeners, any4);
	return inode ?: hmget(table->listeners, any6);
}

/* The listener's process, not the connection's: that is the same for all of a server's clients. */
static void add_local_server(struct wait_probe *probe, struct network *network,
			     struct endpoint remote, struct label *label)
{
	uint32_t inode = 0;

	for (enum protocol protocol = IN6_IS_ADDR_V4MAPPED(&remote.address) ? TCP4 : TCP6;
	     !inode && protocol <= TCP6; protocol++) {
		if (!network->loaded_ns[protocol])
			reload(probe, network, protocol);
		inode = find_listener(&network->tables[protocol], remote);
	}
	if (inode)
		peer_label(probe, "socket", inode, PEER_ANY, label);
}

static void inet_label(struct wait_probe *probe, struct network *network, enum protocol protocol,
		       struct socket_row row, bool with_peer, struct label *label)
{
	const struct in6_addr *remote = &row.remote.address;
	bool is_tcp = protocol <= TCP6;

	if (is_wildcard(remote)) {
		label_add(label, row.listens ? " listening on " : " bound to ");
		add_endpoint(label, &row.local, true);
	} else if (is_tcp && find_listener(&network->tables[protocol], row.local)) {
		label_add(label, " client ");
		add_address(label, remote, false);
		label_add(label, " on ");
		add_endpoint(label, &row.local, true);
	} else {
		label_add(label, " ");
		add_endpoint(label, &row.remote, false);
		if (is_tcp && with_peer &&
		    (is_loopback(remote) || IN6_ARE_ADDR_EQUAL(remote, &row.local.address)))
			add_local_server(probe, network, row.remote, label);
	}
}

static void unix_label(struct wait_probe *probe, struct socket_table *table, struct socket_row row,
		       bool with_peer, struct label *label)
{
	const struct socket_row *peer = row.peer ? hmgetp_null(table->rows, row.peer) : NULL;

	if (peer && peer->path) {
		label_add(label, " ");
		label_add_path(label, peer->path);
	} else if (row.path) {
		label_add(label, row.listens ? " listening on "
				 : peer	     ? " client on "
					     : " bound to ");
		label_add_path(label, row.path);
	} else {
		label_add(label, peer ? " socket pair" : " socket");
	}
	if (peer && with_peer)
		peer_label(probe, "socket", row.peer, PEER_ANY, label);
}

/* A datagram socket can be connected anew, and a Unix socket is listed before it is connected. */
static bool is_outdated(const struct socket_row *row, enum protocol protocol, uint64_t age_ns)
{
	if (protocol == UNIX)
		return !row->peer && !row->path && age_ns;
	return protocol >= UDP4 && age_ns > RECHECK_NS;
}

static const struct socket_row *find_row(struct wait_probe *probe, struct network *network,
					 uint32_t inode, enum protocol *protocol)
{
	for (*protocol = 0; *protocol < PROTOCOL_COUNT; ++*protocol) {
		struct socket_table *table = &network->tables[*protocol];
		const struct socket_row *row = hmgetp_null(table->rows, inode);
		uint64_t age_ns = probe->host->now_ns - network->loaded_ns[*protocol];

		if (row && is_outdated(row, *protocol, age_ns) && reload(probe, network, *protocol))
			return hmgetp_null(table->rows, inode);
		if (row)
			return row;
	}
	return NULL;
}

/* For a socket that is in no table as they stand. Where it stays so, this labels it. */
static const struct socket_row *discover(struct wait_probe *probe, struct network *network, int fd,
					 uint32_t inode, enum protocol *protocol,
					 struct label *label)
{
	const struct stray *known = hmgetp_null(network->strays, inode);
	struct stray stray = { .key = inode, .checked_ns = probe->host->now_ns };

	if (known && stray.checked_ns - known->checked_ns < RECHECK_NS) {
		label_add(label, known->protocol);
		return NULL;
	}
	*protocol = ask_protocol(probe->target, fd, stray.protocol);
	if (*protocol < PROTOCOL_COUNT) {
		snprintf(stray.protocol, sizeof stray.protocol, "%s", protocols[*protocol].word);
		if (!reload(probe, network, *protocol)) {
			label->provisional = true;
			label_add(label, stray.protocol);
			return NULL;
		}
		if (hmgeti(network->tables[*protocol].rows, inode) >= 0)
			return hmgetp(network->tables[*protocol].rows, inode);
	}
	hmputs(network->strays, stray);
	label_add(label, stray.protocol);
	return NULL;
}

void socket_label(struct wait_probe *probe, int fd, uint32_t inode, bool with_peer,
		  struct label *label)
{
	struct network *network = network_of(probe);
	enum protocol protocol;
	const struct socket_row *row =
		find_row(probe, network, inode, &protocol)
			?: discover(probe, network, fd, inode, &protocol, label);

	if (!row)
		return;
	label_add(label, protocols[protocol].word);
	if (protocol == UNIX)
		unix_label(probe, &network->tables[UNIX], *row, with_peer, label);
	else
		inet_label(probe, network, protocol, *row, with_peer, label);
}

void connect_label(struct wait_probe *probe, const struct call *call, struct label *label)
{
	union {
		sa_family_t family;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
	} address = { .local = { 0 } };
	size_t size = MIN((size_t)call_int(call, 2), sizeof address);

	label->kind = WAIT_SOCKET;
	if (size <= sizeof address.family ||
	    !memory_read(&probe->target->memory, call->raw.argument[1], &address, size))
		return;
	if (address.family == AF_UNIX) {
		AUTO_FREE char *path = socket_path_copy(
			address.local.sun_path,
			MIN(size - sizeof address.family, sizeof address.local.sun_path));

		label_add(label, "unix ");
		label_add_path(label, path);
	} else if (address.family == AF_INET || address.family == AF_INET6) {
		const void *host = address.family == AF_INET ? (void *)&address.v4.sin_addr
							     : (void *)&address.v6.sin6_addr;
		struct endpoint remote =
			endpoint_make(address.family, host, ntohs(address.v4.sin_port));

		/* A datagram socket never waits here. */
		label_add(label, "tcp ");
		add_endpoint(label, &remote, false);
	}
}
