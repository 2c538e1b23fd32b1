/* Both libraries keep threads in a circular list, which tells a descriptor from other data. */
#include "target/thread_descriptor.h"

#include <elf.h>

/* Whether the pointer at `link` leads to a node whose pointer at `back` leads to `node`. */
static bool is_linked(struct memory *memory, const struct arch *arch, uint64_t node, unsigned link,
		      unsigned back)
{
	uint64_t word = arch->word_size, other, itself;

	return memory_read_uint(memory, node + link * word, word, &other) &&
	       memory_read_uint(memory, other + back * word, word, &itself) && itself == node;
}

bool is_glibc_tid_field(struct memory *memory, const struct arch *arch, uint64_t address)
{
	return is_linked(memory, arch, address - 2 * (uint64_t)arch->word_size, 0, 1);
}

/* After the thread control block, which the ABI has frozen, and the list's node. */
unsigned glibc_tid_offset(const struct arch *arch)
{
	return arch->elf_machine == EM_X86_64 ? 720 : arch->elf_machine == EM_386 ? 104 : 208;
}

/* Its own address, [the TLS vector], previous, next, the system call's entry, [the canary]. */
unsigned musl_tid_offset(const struct arch *arch)
{
	return arch->word_size * (arch->elf_machine == EM_AARCH64 ? 4U : 6U);
}

pid_t descriptor_tid(struct memory *memory, const struct arch *arch, uint64_t descriptor)
{
	unsigned previous = arch->elf_machine == EM_AARCH64 ? 1 : 2;
	uint64_t field = descriptor + glibc_tid_offset(arch), tid;

	if (!is_glibc_tid_field(memory, arch, field)) {
		if (!is_linked(memory, arch, descriptor, 0, 0) ||
		    !is_linked(memory, arch, descriptor, previous + 1, previous))
			return 0;
		field = descriptor + musl_tid_offset(arch);
	}
	return memory_read_uint(memory, field, sizeof(pid_t), &tid) && is_tid(tid) ? (pid_t)tid : 0;
}

/* On x86 it points to the descriptor; on aarch64 to the end of one, whose size varies. */
pid_t thread_pointer_tid(struct memory *memory, const struct arch *arch, uint64_t pointer)
{
	enum { LARGEST_DESCRIPTOR = 2560 }; /* glibc's has under 1,900 bytes. */
	unsigned farthest = arch->elf_machine == EM_AARCH64 ? LARGEST_DESCRIPTOR : 0;
	pid_t tid = 0;

	for (unsigned distance = 0; !tid && distance <= farthest; distance += arch->word_size)
		tid = descriptor_tid(memory, arch, pointer - distance);
	return tid;
}
