/* Recognising the code that a thread starts in, where no CFI says so. */
#include "listing.h"

#include "base/alloc.h"

/* The dynamic loader's is the longest, at about 20 instructions. */
enum { MAX_STARTUP_BYTES = 128 };

/* musl's clone makes its call within this many instructions of each system call. */
enum { MAX_CLONE_DISTANCE = 7, CLONE_BYTES = 64 };

bool decode_is_startup(struct decoder *decoder, const struct position *position, uint64_t entry)
{
	struct instruction instruction;
	uint64_t address = entry;

	if (position->address - entry > MAX_STARTUP_BYTES)
		return false;
	while (address < position->address) {
		decode_instruction(decoder, position->code, address, &instruction);
		if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_CALL)
			return false;
		address = instruction_end(&instruction);
	}
	return address == position->address;
}

static bool is_near_syscall(const struct listing *listing, ptrdiff_t call, ptrdiff_t direction)
{
	for (ptrdiff_t distance = 1; distance <= MAX_CLONE_DISTANCE; distance++) {
		ptrdiff_t line = call + distance * direction;

		if (line < 0 || !listing_continues(listing, line))
			return false;

		enum flow flow = listing->lines[line].instruction.flow;

		if (flow == FLOW_SYSCALL || flow == FLOW_CALL ||
		    (flow != FLOW_NEXT && direction > 0))
			return flow == FLOW_SYSCALL;
	}
	return false;
}

bool decode_is_thread_start(struct decoder *decoder, const struct position *position)
{
	CLEANUP(listing_deinit) struct listing listing = { decoder, position->code, NULL };

	if (!position->is_return_address ||
	    !listing_add_around(&listing, position, CLONE_BYTES, CLONE_BYTES))
		return false;

	ptrdiff_t call = listing_find_position(&listing, position);
	const struct instruction *instruction = &listing.lines[call].instruction;

	return instruction->flow == FLOW_CALL && !instruction->target &&
	       is_near_syscall(&listing, call, -1) && is_near_syscall(&listing, call, 1);
}

uint64_t decode_syscall_before(struct decoder *decoder, const struct position *position)
{
	uint64_t size = position->code->arch->elf_machine == EM_AARCH64 ? 4 : 2;
	struct instruction instruction;

	decode_instruction(decoder, position->code, position->address - size, &instruction);
	return instruction.flow == FLOW_SYSCALL && instruction.size == size ? instruction.address
									    : 0;
}
