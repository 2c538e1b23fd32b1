/* The input is a text, and goes to every parser of a file in /proc. */
#include "fuzz.h"

#include "target/proc_text.h"
#include "target/space/maps.h"
#include "wait/lock_lines.h"
#include "wait/socket_table.h"

static void parse_task_files(const char *text)
{
	struct task_stat stat;
	struct syscall syscall;
	struct schedstat schedstat;
	uint64_t sp, pc;

	if (proc_parse_stat(text, &stat))
		assert(strlen(stat.name) < sizeof stat.name);
	proc_parse_syscall(text, &syscall, &sp, &pc);
	proc_parse_schedstat(text, &schedstat);
	assert(strlen(proc_field(text, "Uid")) <= strlen(text));
	proc_innermost_id(text, "NSpid", 1);
}

static void parse_maps(const char *text)
{
	struct maps maps = maps_parse(xstrdup(text));
	struct maps copy = maps_copy(maps.mappings, arrlenu(maps.mappings));

	array_for_each(mapping, maps.mappings) {
		assert(maps_find(&maps, mapping->start) == mapping);
		assert(maps_find(&maps, mapping->end - 1) == mapping);
	}
	assert(maps_equal(&maps, &copy));
	assert(!maps_gained_code(&maps, &copy));
	maps_deinit(&copy);
	maps_deinit(&maps);
}

static void parse_sockets(const char *text)
{
	for (enum protocol protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		AUTO_FREE char *copy = xstrdup(text);
		struct socket_table table = { 0 };

		socket_table_parse(&table, protocol, copy);
		socket_table_clear(&table);
	}
}

static void parse_locks(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	AUTO_ARRAY struct file_lock *locks = file_locks_parse(copy);

	array_for_each(lock, locks)
		assert(file_locks_conflict(lock, locks) == file_locks_conflict(locks, lock));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = feed_text((struct feed){ data, size });

	parse_task_files(text);
	parse_maps(text);
	parse_sockets(text);
	parse_locks(text);
	return 0;
}
