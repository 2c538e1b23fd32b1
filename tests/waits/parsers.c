#include "support/test.h"

#include "base/containers.h"
#include "wait/lock_layout.h"
#include "wait/lock_lines.h"
#include "wait/socket_table.h"

#include <arpa/inet.h>
#include <elf.h>
#include <linux/futex.h>
#include <string.h>

static const char tcp6_text[] =
	"  sl  local_address remote_address st tx_queue rx_queue tr tm->when retrnsmt uid timeout "
	"inode\n"
	"   0: 00000000000000000000000001000000:1538 0000000000000000FFFF00000700000A:E4D9 01 "
	"00000000:00000000 00:00000000 00000000  1000        0 4711 1 0000000000000000 20 4\n";
static const char unix_text[] =
	"Num       RefCount Protocol Flags    Type St Inode Path\n"
	"00000000: 00000002 00000000 00010000 0001 01   812 /run/my app.sock\n"
	"00000000: 00000003 00000000 00000000 0001 03   813\n";
static const char locks_text[] = "1: POSIX  ADVISORY  WRITE 13506 fe:01:10954033 4 EOF\n"
				 "1: -> OFDLCK ADVISORY  WRITE -1 fe:01:10954033 0 EOF\n"
				 "2: LEASE  ACTIVE    READ 7 fe:01:5 0 EOF\n"
				 "lock:\t1: OFDLCK ADVISORY  READ -1 00:2a:9 0 3\n";

TEST(socket_tables_are_read)
{
	struct socket_table table = { 0 };
	struct in6_addr remote;

	socket_table_parse(&table, TCP6, text("%s", tcp6_text));
	socket_table_parse(&table, UNIX, text("%s", unix_text));
	assert_int_equal(hmlen(table.rows), 3);
	inet_pton(AF_INET6, "::ffff:10.0.0.7", &remote);
	assert_memory_equal(&table.rows[0].remote.address, &remote, sizeof remote);
	assert_memory_equal(&table.rows[0].local.address, &in6addr_loopback, sizeof remote);
	assert_int_equal(table.rows[0].local.port, 5432);
	assert_int_equal(table.rows[0].key, 4711);
	assert_true(table.rows[1].listens);
	assert_string_equal(table.rows[1].path, "/run/my app.sock");
	assert_null(table.rows[2].path);
	socket_table_clear(&table);
}

TEST(only_held_file_locks_are_read)
{
	AUTO_ARRAY struct file_lock *locks = file_locks_parse(text("%s", locks_text));

	assert_int_equal(arrlen(locks), 2);
	assert_int_equal(locks[0].pid, 13506);
	assert_int_equal(locks[0].inode, 10954033);
	assert_int_equal(locks[1].class, LOCK_OF_DESCRIPTION);
	assert_false(file_locks_conflict(&locks[0], &locks[1]));
	locks[1].last++;
	assert_true(file_locks_conflict(&locks[0], &locks[1]));
}

static char *damaged(const char *original, unsigned *seed)
{
	char *copy = xstrdup(original);

	for (int i = 0; i < 4; i++)
		copy[(size_t)rand_r(seed) % strlen(original)] = (char)rand_r(seed);
	return copy;
}

TEST(damaged_text_gives_at_most_a_row_a_line)
{
	unsigned seed = 1;

	for (int round = 0; round < 5000; round++) {
		AUTO_FREE char *tcp6 = damaged(tcp6_text, &seed),
			       *local = damaged(unix_text, &seed);
		AUTO_FREE char *lines = damaged(locks_text, &seed);
		AUTO_ARRAY struct file_lock *locks = file_locks_parse(lines);
		struct socket_table table = { 0 };

		socket_table_parse(&table, TCP6, tcp6);
		socket_table_parse(&table, UNIX, local);
		assert_in_range(hmlen(table.rows), 0, 5);
		assert_in_range(arrlen(locks), 0, 4);
		socket_table_clear(&table);
	}
}

enum { BASE = 0x7f000000, FUTEX_AT = 3072 };

struct fake_memory {
	struct memory memory;
	uint32_t words[1024];
};

static size_t read_fake(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	const struct fake_memory *fake = (struct fake_memory *)memory;
	uint64_t offset = address - BASE;

	if (offset >= sizeof fake->words)
		return 0;
	size = MIN(size, sizeof fake->words - offset);
	memcpy(buffer, (const char *)fake->words + offset, size);
	return size;
}

TEST(random_memory_has_no_holder)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64 };
	struct fake_memory fake = { .memory.read = read_fake };
	unsigned seed = 1;

	for (int round = 0; round < 30000; round++) {
		struct futex_wait futex = { .address = BASE + (round % 2 ? FUTEX_AT : 0),
					    .operation = rand_r(&seed) % 2 * FUTEX_WAIT_BITSET |
							 rand_r(&seed) % 2 * FUTEX_PRIVATE_FLAG,
					    .expected = (uint32_t)rand_r(&seed) % 4,
					    .timed = true };

		for (int i = -12; i < 12; i++)
			fake.words[FUTEX_AT / 4 + i] = fake.words[12 + i] =
				(uint32_t)rand_r(&seed) >> rand_r(&seed) % 16;
		assert_int_not_equal(
			lock_identify(&fake.memory, arch_for_machine(machines[round % 3]), &futex)
				.owner,
			OWNER_THREAD);
	}
}

/* No glibc that does so is at hand, so this is its descriptor as its source lays it out. */
TEST(a_join_on_the_state_of_a_thread)
{
	enum {
		DESCRIPTOR = 2048,
		NODE = DESCRIPTOR + 704,
		TID = NODE + 16,
		STATE = DESCRIPTOR + 1576
	};
	struct fake_memory fake = { .memory.read = read_fake };
	struct futex_wait futex = { BASE + STATE, FUTEX_WAIT_BITSET, 2, FROM_LIBC, false, 0 };

	fake.words[DESCRIPTOR / 4] = BASE + DESCRIPTOR;
	fake.words[NODE / 4] = fake.words[NODE / 4 + 2] = BASE + NODE;
	fake.words[TID / 4] = 4711;
	fake.words[STATE / 4] = 2;

	struct lock lock = lock_identify(&fake.memory, arch_for_machine(EM_X86_64), &futex);
	assert_int_equal(lock.kind, WAIT_JOIN);
	assert_int_equal(lock.inner_tid, 4711);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(socket_tables_are_read),
		cmocka_unit_test(only_held_file_locks_are_read),
		cmocka_unit_test(damaged_text_gives_at_most_a_row_a_line),
		cmocka_unit_test(random_memory_has_no_holder),
		cmocka_unit_test(a_join_on_the_state_of_a_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
