/* The CPUs' tables, against this machine's headers where it has them. */
#include "support/test.h"

#include "arch/arch.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/user.h>

TEST(system_calls_have_the_kernels_names)
{
	const struct arch *x86_64 = arch_for_machine(EM_X86_64), *x86_32 = arch_for_machine(EM_386);
	const struct arch *aarch64 = arch_for_machine(EM_AARCH64);

	assert_string_equal(x86_64->syscall_name(202), "futex");
	assert_string_equal(x86_32->syscall_name(102), "socketcall");
	assert_string_equal(x86_32->syscall_name(422), "futex_time64");
	assert_string_equal(aarch64->syscall_name(22), "epoll_pwait");
	assert_string_equal(aarch64->syscall_name(449), "futex_waitv");
	assert_null(x86_64->syscall_name(-1));
	assert_null(x86_64->syscall_name(400));
	assert_null(x86_64->syscall_name(INT64_MAX));
	assert_null(arch_for_machine(EM_PPC64));
}

TEST(a_blocked_thread_shows_arguments_only_inside_a_call)
{
	const struct arch *arch = arch_for_machine(EM_386);
	struct syscall syscall = { .number = 240, .argument = { [5] = UINT64_MAX } };
	struct registers registers;

	arch->from_syscall(&syscall, 8, 16, &registers);
	assert_true(registers_has(&registers, arch->fp_register));
	assert_int_equal(registers.value[arch->fp_register], UINT32_MAX);
	syscall.number = -1;
	arch->from_syscall(&syscall, 8, 16, &registers);
	assert_int_equal(registers.known, 1 << arch->sp_register);
}

/* There is an `svc #0` at address 64, and nothing else. */
static size_t read_svc(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	(void)memory;
	memcpy(buffer, address == 64 ? "\x01\x00\x00\xd4" : "\0\0\0\0", size);
	return size;
}

static int64_t aarch64_call(uint64_t pc, uint64_t x0)
{
	const struct arch *arch = arch_for_machine(EM_AARCH64);
	uint64_t regset[34] = { [0] = x0, [8] = 98, [32] = pc };
	struct memory memory = { read_svc };
	struct registers registers;
	struct syscall syscall;

	assert_true(arch->from_regset(regset, sizeof(regset), &registers, &syscall));
	arch->syscall_from_code(&memory, &registers, &syscall);
	return syscall.number;
}

TEST(aarch64_finds_the_call_from_the_code)
{
	assert_int_equal(aarch64_call(64, 0), 98);
	assert_int_equal(aarch64_call(68, (uint64_t)-EINTR), 98);
	assert_int_equal(aarch64_call(68, 0), 98);
	assert_int_equal(aarch64_call(72, (uint64_t)-EINTR), -1);
}

#ifdef __x86_64__
TEST(the_register_set_is_the_kernels)
{
	const struct arch *arch = arch_for_machine(EM_X86_64);
	const struct user_regs_struct regset = { .rax = 0,
						 .rdx = 1,
						 .rcx = 2,
						 .rbx = 3,
						 .rsi = 4,
						 .rdi = 5,
						 .rbp = 6,
						 .rsp = 7,
						 .r8 = 8,
						 .r9 = 9,
						 .r10 = 10,
						 .r11 = 11,
						 .r12 = 12,
						 .r13 = 13,
						 .r14 = 14,
						 .r15 = 15,
						 .rip = 16,
						 .orig_rax = -1ULL };
	struct registers registers;
	struct syscall syscall;

	assert_false(arch->from_regset(&regset, sizeof(regset) - 1, &registers, &syscall));
	assert_true(arch->from_regset(&regset, sizeof(regset), &registers, &syscall));
	for (unsigned number = 0; number < 16; number++)
		assert_int_equal(registers.value[number], number);
	assert_int_equal(registers.pc, 16);
	assert_int_equal(syscall.number, -1);
	assert_int_equal(syscall.argument[3], 10);
	assert_int_equal(arch->regset_result_offset, offsetof(struct user_regs_struct, rax));
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(system_calls_have_the_kernels_names),
		cmocka_unit_test(a_blocked_thread_shows_arguments_only_inside_a_call),
		cmocka_unit_test(aarch64_finds_the_call_from_the_code),
#ifdef __x86_64__
		cmocka_unit_test(the_register_set_is_the_kernels),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
