#include "find_rule.h"

#include "base/alloc.h"
#include "cfi.h"
#include "go.h"

#include <string.h>

static void replace_rule(struct rule *rule, enum rule_kind kind)
{
	rule_deinit(rule);
	rule_init(rule, kind);
}

/* While the kernel restores the registers, the pc is past the trampoline, in no function. */
static uint64_t back_onto_syscall(struct decoder *decoder, const struct position *position)
{
	struct instruction next;

	if (position->is_return_address)
		return position->address;
	decode_instruction(decoder, position->code, position->address, &next);

	uint64_t syscall = next.is_padding || next.flow == FLOW_TRAP
				   ? decode_syscall_before(decoder, position)
				   : 0;

	return syscall ? syscall : position->address;
}

static bool find_signal_rule(struct decoder *decoder, const struct position *position,
			     struct site *site)
{
	const struct arch *arch = position->code->arch;
	const struct register_layout *layout = arch->signal_context;
	const struct signal_trampoline *trampoline = code_signal_trampoline(
		position->code, back_onto_syscall(decoder, position), position->is_return_address);
	struct rule *rule = &site->rule;

	if (!trampoline)
		return false;
	replace_rule(rule, RULE_TABLE);
	rule->interrupts = true;
	rule_add_cfa(rule, arch->sp_register, trampoline->context_offset);
	for (unsigned i = 0; i < layout->count; i++)
		rule_add_saved(rule, i, layout->word[i] * arch->word_size);
	rule_add_saved(rule, REGISTER_PC, layout->pc_word * arch->word_size);
	rule_finish(rule, arch);
	site->arrival = ARRIVAL_EXPECTED;
	return true;
}

/* An address that no call leads to was put there by whatever made the stack: a coroutine's root. */
static bool find_planted_root(const struct position *position, struct site *site)
{
	if (!position->is_return_address || site_arrival(site, position) == ARRIVAL_CALL)
		return false;
	replace_rule(&site->rule, RULE_ROOT);
	return true;
}

/*
 * glibc's CFI for these goes on describing the old stack after sp has moved to the new. On aarch64
 * it does not tell either that they replace the link register, from their first instructions on.
 */
static bool is_switching_context(struct decoder *decoder, const struct position *position)
{
	static const char *const names[] = { "swapcontext", "setcontext" };
	unsigned sp = position->code->arch->sp_register;
	struct symbol symbol;
	struct machine machine;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (binary_find_export(position->code->binary, names[i], &symbol) &&
		    position->address - symbol.file_vaddr < symbol.size)
			return position->code->arch->has_link_register ||
			       (decode_from_entry(decoder, position, symbol.file_vaddr,
						  symbol.file_vaddr + symbol.size, &machine) &&
				!value_counts_from(machine.registers[sp], sp));
	return false;
}

/* At its first instruction, the CFI of glibc's resolver for aarch64 hides what the PLT has pushed.
 */
static bool begins_resolver(const struct position *position)
{
	static const uint8_t second[] = { 0xe8, 0x27, 0xb3, 0xa9 }; /* stp x8, x9, [sp, #-208]! */
	const uint8_t *bytes =
		position->code->arch->elf_machine == EM_AARCH64
			? code_span(position->code, position->address + sizeof(second),
				    sizeof(second))
			: NULL;

	return bytes && !memcmp(bytes, second, sizeof(second));
}

static bool find_cfi_rule(struct decoder *decoder, Dwarf_CFI *cfi, const struct position *position,
			  struct site *site)
{
	uint64_t row_end;

	if (!cfi_rule(cfi, position->code->arch, position_inside(position), &site->rule, &row_end))
		return false;
	if (site->rule.interrupts) {
		/* aarch64's vDSO has CFI for only two registers, so the bytes come first. */
		find_signal_rule(decoder, position, site);
		site->arrival = ARRIVAL_EXPECTED;
	} else if (!position->is_return_address) {
		if (is_switching_context(decoder, position))
			replace_rule(&site->rule, RULE_SWITCHING);
		else if (row_end == position->address + sizeof(uint32_t) &&
			 begins_resolver(position))
			site->rule.cfa_offset += 2 * position->code->arch->word_size;
	} else if (row_end == position->address) {
		/* The row may be that of whatever precedes a planted address. */
		if (!find_signal_rule(decoder, position, site))
			find_planted_root(position, site);
	}
	return true;
}

static bool find_marked_entry_rule(struct decoder *decoder, const struct position *position,
				   struct rule *rule)
{
	struct symbol symbol;
	struct machine machine;

	if (!binary_function_at(position->code->binary, position_inside(position), &symbol))
		return false;

	uint64_t start = symbol.file_vaddr, end = start + symbol.size;
	bool decoded = strstr(symbol.name, ".cold")
			       ? decode_from_hot_part(decoder, position, start, end, &machine)
			       : decode_from_entry(decoder, position, start, end, &machine);

	return decoded && rule_from_machine(&machine, position->code->arch, rule);
}

static bool find_unmarked_entry_rule(struct decoder *decoder, const struct position *position,
				     struct rule *rule)
{
	struct machine machine;

	return decode_from_unmarked_entry(decoder, position, &machine) &&
	       rule_from_machine(&machine, position->code->arch, rule);
}

/* The surer methods come first. */
static void find_decoded_rule(struct decoder *decoder, const struct position *position,
			      struct rule *rule)
{
	/* Arguments pushed for a call that never returns would mislead a search forwards. */
	bool pushes_arguments = position->code->arch->elf_machine == EM_386;

	if (decode_is_thread_start(decoder, position)) {
		rule_init(rule, RULE_ROOT);
		return;
	}
	if (find_marked_entry_rule(decoder, position, rule) ||
	    (!pushes_arguments && decode_to_return(decoder, position, true, rule)) ||
	    find_unmarked_entry_rule(decoder, position, rule))
		return;
	if (pushes_arguments)
		decode_to_return(decoder, position, true, rule);
}

void find_rule(struct decoder *decoder, const struct position *position, struct site *site)
{
	struct binary *binary = position->code->binary;

	rule_init(&site->rule, RULE_NONE);
	if (find_cfi_rule(decoder, binary_eh_frame(binary, position_inside(position)), position,
			  site) ||
	    find_signal_rule(decoder, position, site) || go_find_rule(decoder, position, site) ||
	    find_planted_root(position, site))
		return;
	if (decode_is_startup(decoder, position, binary_entry(binary))) {
		rule_init(&site->rule, RULE_ROOT);
		return;
	}
	/* .debug_frame may cost opening a debug file, which the gaps in libc's CFI do not merit. */
	if (!position->is_return_address && decode_to_return(decoder, position, false, &site->rule))
		return;
	if (!find_cfi_rule(decoder, binary_debug_frame(binary), position, site))
		find_decoded_rule(decoder, position, &site->rule);
}
