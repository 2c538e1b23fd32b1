#include "tables.h"

#include <elf.h>

enum { X0, X1, X8 = 8, X19 = 19, FP = 29, LR, SP, PC };

enum { INSTRUCTION_SIZE = 4 };
#define SVC_0 UINT32_C(0xd4000001)

/* struct user_pt_regs, perf and struct sigcontext all give x0 to x30, sp and pc in that order. */
enum { REGSET_WORDS = 34 };
/* The kernel's struct pt_regs goes on with these. */
enum { KERNEL_ORIG_X0 = REGSET_WORDS, KERNEL_CALL };
static const struct register_layout layout = {
	.pc_word = PC,
	.count = PC,
	.word = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
		  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
};

static const struct signal_trampoline trampolines[] = {
	/* mov x8, #139; svc #0. A siginfo_t, a ucontext_t's head and an address come first. */
	{ { 0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4 }, 8, 4, 128 + 176 + 8 },
	{ .code_size = 0 },
};

static const uint8_t carriers[SYSCALL_ARGUMENTS] = { 0, 1, 2, 3, 4, 5 };

static bool from_regset(const void *regset, size_t size, struct registers *registers,
			struct syscall *syscall)
{
	if (size != REGSET_WORDS * sizeof(uint64_t))
		return false;
	registers_from_block(&layout, regset, sizeof(uint64_t), registers);
	*syscall = (struct syscall){ .number = -1 };
	return true;
}

static bool is_svc(struct memory *memory, uint64_t address)
{
	uint64_t instruction;

	return memory_read_uint(memory, address, INSTRUCTION_SIZE, &instruction) &&
	       instruction == SVC_0;
}

/*
 * Before it stops a thread, the kernel winds a call that will restart back to its `svc`, with x0
 * restored. Any other has returned.
 */
static bool syscall_from_code(struct memory *memory, const struct registers *registers,
			      struct syscall *syscall)
{
	bool has_returned = !is_svc(memory, registers->pc);

	*syscall = (struct syscall){ .number = -1 };
	if (has_returned && !is_svc(memory, registers->pc - INSTRUCTION_SIZE))
		return false;
	syscall->number = (int32_t)registers->value[X8];
	arguments_from_registers(carriers, registers, syscall);
	if (has_returned)
		syscall->argument[0] = UINT64_MAX;
	return has_returned;
}

/* clone's second argument is the new stack; a fork passes none. */
static bool follows_clone(const struct registers *registers)
{
	enum { CLONE = 220, CLONE3 = 435 };
	const uint64_t *value = registers->value;

	return registers_has(registers, X8) &&
	       (value[X8] == CLONE3 || (value[X8] == CLONE && value[X1] == value[SP]));
}

static void from_perf(const uint64_t *values, struct registers *registers)
{
	registers_from_block(&layout, values, sizeof(*values), registers);
}

static void from_kernel(const uint64_t *words, struct registers *registers, struct syscall *syscall)
{
	from_perf(words, registers);
	syscall->number = (int32_t)words[KERNEL_CALL];
	arguments_from_registers(carriers, registers, syscall);
	syscall->argument[0] = words[KERNEL_ORIG_X0];
}

static void from_syscall(const struct syscall *syscall, uint64_t sp, uint64_t pc,
			 struct registers *registers)
{
	registers_from_arguments(&arch_aarch64, carriers, syscall, sp, pc, registers);
}

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.register_count = PC,
	.sp_register = SP,
	.fp_register = FP,
	.result_register = X0,
	.return_column = LR,
	.has_link_register = true,
	.callee_saved = (UINT32_C(1) << LR) - (UINT32_C(1) << X19),
	/* The kernel maps nothing above 48 bits unless asked for that very address. */
	.code_mask = (UINT64_C(1) << 48) - 1,
	.signal_trampolines = trampolines,
	.signal_context = &layout,
	.from_regset = from_regset,
	.syscall_from_code = syscall_from_code,
	.follows_clone = follows_clone,
	.perf_register_mask = (UINT64_C(1) << (PC + 1)) - 1,
	.from_perf = from_perf,
	.from_kernel = from_kernel,
	.kernel_words = KERNEL_CALL + 1,
	.kernel_sp_word = SP,
	.from_syscall = from_syscall,
	.syscall_name = aarch64_syscall_name,
};
