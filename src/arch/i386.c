#include "tables.h"

#include <elf.h>

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

/* The kernel's struct user_regs_struct32, which a 64-bit tracer gets too. */
enum { REGSET_WORDS = 17, REGSET_EAX = 6, REGSET_ORIG_EAX = 11 };
static const struct register_layout regset_layout = {
	.pc_word = 12,
	.count = EIP,
	.word = { REGSET_EAX, 1, 2, 0, 15, 5, 3, 4 },
};

/* Of enum perf_event_x86_regs: AX to IP. Each comes as 64 bits. */
enum { PERF_MASK = 0x1ff };
static const struct register_layout perf_layout = {
	.pc_word = 8,
	.count = EIP,
	.word = { 0, 2, 3, 1, 7, 6, 4, 5 },
};

/* A 64-bit kernel's struct pt_regs. */
enum { KERNEL_ORIG_AX = 15, KERNEL_SP = 19 };
static const struct register_layout kernel_layout = {
	.pc_word = 16,
	.count = EIP,
	.word = { 10, 11, 12, 5, KERNEL_SP, 4, 13, 14 },
};

static const struct register_layout sigcontext_layout = {
	.pc_word = 14,
	.count = EIP,
	.word = { 11, 10, 9, 8, 7, 6, 5, 4 },
};

static const struct signal_trampoline trampolines[] = {
	/* pop %eax; mov $119, %eax; int $0x80. The signal's number precedes the sigcontext. */
	{ { 0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80 }, 8, 0, 4 },
	{ { 0xb8, 119, 0, 0, 0, 0xcd, 0x80 }, 7, 5, 0 },
	/* mov $173, %eax; int $0x80. Three arguments, a siginfo_t and a ucontext_t's head do. */
	{ { 0xb8, 173, 0, 0, 0, 0xcd, 0x80 }, 7, 5, 12 + 128 + 20 },
	{ .code_size = 0 },
};

static const uint8_t carriers[SYSCALL_ARGUMENTS] = { EBX, ECX, EDX, ESI, EDI, EBP };

static bool from_regset(const void *regset, size_t size, struct registers *registers,
			struct syscall *syscall)
{
	if (size != REGSET_WORDS * sizeof(uint32_t))
		return false;
	registers_from_block(&regset_layout, regset, sizeof(uint32_t), registers);
	syscall->number = (int32_t)block_word(regset, sizeof(uint32_t), REGSET_ORIG_EAX);
	arguments_from_registers(carriers, registers, syscall);
	return true;
}

static void from_wide_block(const struct register_layout *layout, const uint64_t *words,
			    struct registers *registers)
{
	registers_from_block(layout, words, sizeof(*words), registers);
	for (unsigned i = 0; i < layout->count; i++)
		registers->value[i] = (uint32_t)registers->value[i];
}

static void from_perf(const uint64_t *values, struct registers *registers)
{
	from_wide_block(&perf_layout, values, registers);
}

static void from_kernel(const uint64_t *words, struct registers *registers, struct syscall *syscall)
{
	from_wide_block(&kernel_layout, words, registers);
	syscall->number = (int32_t)words[KERNEL_ORIG_AX];
	arguments_from_registers(carriers, registers, syscall);
}

static void from_syscall(const struct syscall *syscall, uint64_t sp, uint64_t pc,
			 struct registers *registers)
{
	registers_from_arguments(&arch_i386, carriers, syscall, sp, pc, registers);
}

const struct arch arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.word_size = 4,
	.register_count = EIP,
	.sp_register = ESP,
	.fp_register = EBP,
	.result_register = EAX,
	.return_column = EIP,
	.callee_saved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.code_mask = UINT32_MAX,
	.signal_trampolines = trampolines,
	.signal_context = &sigcontext_layout,
	.from_regset = from_regset,
	.regset_result_offset = REGSET_EAX * sizeof(uint32_t),
	.perf_register_mask = PERF_MASK,
	.from_perf = from_perf,
	.from_kernel = from_kernel,
	.kernel_words = KERNEL_SP + 1,
	.kernel_sp_word = KERNEL_SP,
	.from_syscall = from_syscall,
	.syscall_name = i386_syscall_name,
};
