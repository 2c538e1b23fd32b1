#include "support/test.h"

#include "target/proc_text.h"

#include <inttypes.h>
#include <stdlib.h>

TEST(a_thread_name_cannot_forge_other_fields)
{
	static const char alphabet[] = "() \nZRS019-\xff";
	unsigned seed = 1;

	for (int round = 0; round < 5000; round++) {
		char name[16] = "";
		struct task_stat stat;

		for (int i = rand_r(&seed) % 16; i--;)
			name[i] = alphabet[rand_r(&seed) % (sizeof alphabet - 1)];
		assert_true(proc_parse_stat(text("7 (%s) D 42 7 7 0 -1 4194560 9\n", name), &stat));
		assert_string_equal(stat.name, name);
		assert_int_equal(stat.state, 'D');
		assert_int_equal(stat.parent_pid, 42);
		assert_false(stat.is_kernel_thread);
	}
}

TEST(a_call_reads_back_as_the_kernel_printed_it)
{
	unsigned seed = 2;

	for (int round = 0; round < 2000; round++) {
		uint64_t words[8], sp, pc;
		struct syscall call;
		char *line = text("%d", round);

		for (int i = 0; i < 8; i++) {
			words[i] = (uint64_t)rand_r(&seed) << 33 >> rand_r(&seed) % 64;
			line = text("%s 0x%" PRIx64, line, words[i]);
		}
		assert_true(proc_parse_syscall(line, &call, &sp, &pc));
		assert_int_equal(call.number, round);
		assert_memory_equal(call.argument, words, sizeof call.argument);
		assert_int_equal(sp, words[6]);
		assert_int_equal(pc, words[7]);
	}
}

TEST(a_thread_outside_any_call)
{
	struct syscall call;
	uint64_t sp, pc;

	assert_true(proc_parse_syscall("-1 0x10 0x20\n", &call, &sp, &pc));
	assert_true(call.number < 0 && sp == 0x10 && pc == 0x20);
	assert_false(proc_parse_syscall("running\n", &call, &sp, &pc));
	assert_false(proc_parse_syscall("202 0x1 0x2\n", &call, &sp, &pc));
}

TEST(status_fields_match_whole_keys)
{
	const char *status = "Name:\tPid: 9\nTracerPid:\t3\nPid:\t5\nNSpid:\t5\t2\t1\nNSsid:\t8\n";

	assert_int_equal(atoi(proc_field(status, "Pid")), 5);
	assert_string_equal(proc_field(status, "Tracer"), "");
	assert_int_equal(proc_innermost_id(status, "NSpid", 5), 1);
	assert_int_equal(proc_innermost_id(status, "NStgid", 5), 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_name_cannot_forge_other_fields),
		cmocka_unit_test(a_call_reads_back_as_the_kernel_printed_it),
		cmocka_unit_test(a_thread_outside_any_call),
		cmocka_unit_test(status_fields_match_whole_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
