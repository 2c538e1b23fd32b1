#include "tables.h"

#include <elf.h>
#include <string.h>

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

/* The kernel's struct user_regs_struct, which starts as its struct pt_regs does. */
enum { REGSET_WORDS = 27, REGSET_RAX = 10, REGSET_ORIG_RAX = 15, REGSET_RSP = 19 };
static const struct register_layout regset_layout = {
	.pc_word = 16,
	.count = RIP,
	.word = { REGSET_RAX, 12, 11, 5, 13, 14, 4, REGSET_RSP, 9, 8, 7, 6, 3, 2, 1, 0 },
};

/* Of enum perf_event_x86_regs: AX to IP, then R8 to R15. */
enum { PERF_MASK = 0xff01ff };
static const struct register_layout perf_layout = {
	.pc_word = 8,
	.count = RIP,
	.word = { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16 },
};

/* struct sigcontext, which lies 40 bytes into the ucontext_t at sp. */
static const struct register_layout sigcontext_layout = {
	.pc_word = 16,
	.count = RIP,
	.word = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7 },
};

static const struct signal_trampoline trampolines[] = {
	{ { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 }, 9, 7, 40 }, /* mov $15, %rax; syscall */
	{ { 0xb8, 15, 0, 0, 0, 0x0f, 0x05 }, 7, 5, 40 },	     /* mov $15, %eax; syscall */
	{ .code_size = 0 },
};

static const uint8_t carriers[SYSCALL_ARGUMENTS] = { RDI, RSI, RDX, R10, R8, R9 };

static void from_kernel(const uint64_t *words, struct registers *registers, struct syscall *syscall)
{
	registers_from_block(&regset_layout, words, sizeof(*words), registers);
	syscall->number = (int64_t)words[REGSET_ORIG_RAX];
	arguments_from_registers(carriers, registers, syscall);
}

static bool from_regset(const void *regset, size_t size, struct registers *registers,
			struct syscall *syscall)
{
	uint64_t words[REGSET_WORDS];

	if (size != sizeof(words))
		return false;
	from_kernel(memcpy(words, regset, size), registers, syscall);
	return true;
}

static void from_perf(const uint64_t *values, struct registers *registers)
{
	registers_from_block(&perf_layout, values, sizeof(*values), registers);
}

static void from_syscall(const struct syscall *syscall, uint64_t sp, uint64_t pc,
			 struct registers *registers)
{
	registers_from_arguments(&arch_x86_64, carriers, syscall, sp, pc, registers);
}

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.register_count = RIP,
	.sp_register = RSP,
	.fp_register = RBP,
	.result_register = RAX,
	.return_column = RIP,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.code_mask = UINT64_MAX,
	.signal_trampolines = trampolines,
	.signal_context = &sigcontext_layout,
	.from_regset = from_regset,
	.regset_result_offset = REGSET_RAX * sizeof(uint64_t),
	.perf_register_mask = PERF_MASK,
	.from_perf = from_perf,
	.from_kernel = from_kernel,
	.kernel_words = REGSET_RSP + 1,
	.kernel_sp_word = REGSET_RSP,
	.from_syscall = from_syscall,
	.syscall_name = x86_64_syscall_name,
};
