/* The kernel's list of the sockets of one protocol, in one network namespace. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum protocol { TCP4, TCP6, UDP4, UDP6, UNIX, PROTOCOL_COUNT };

/* An IPv4 address is kept in its IPv6 form. It serves as a key, so it has no padding. */
struct endpoint {
	struct in6_addr address;
	uint32_t port;
};

struct socket_row {
	uint32_t key; /* Its inode. */
	bool listens;
	struct endpoint local, remote;
	uint32_t peer; /* Of a Unix socket: the other end, or a listener yet to accept. */
	char *path;    /* Of a Unix socket; "@name" if abstract. NULL if it has none. */
};

struct listener {
	struct endpoint key;
	uint32_t value; /* Its inode. */
};

/* Both are stb_ds maps. */
struct socket_table {
	struct socket_row *rows;
	struct listener *listeners;
};

/* Replaces the table's contents with those of a process's namespace, given its /proc folder. */
void socket_table_load(struct socket_table *table, enum protocol protocol, int proc_fd);
void socket_table_clear(struct socket_table *table);

/* Adds the rows of a file of /proc/net, whose text it cuts into lines. */
void socket_table_parse(struct socket_table *table, enum protocol protocol, char *text);

/* `address` has 4 bytes for AF_INET and 16 for AF_INET6. */
struct endpoint endpoint_make(int family, const void *address, uint16_t port);

/* A Unix socket's address as a new string; NULL if it is empty. */
char *socket_path_copy(const char *bytes, size_t size);
