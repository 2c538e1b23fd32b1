/* Finding where a function begins, and turning the state of its frame into a rule. */
#include "flow.h"

#include "base/containers.h"

/* How far from a position an unmarked function is looked for: above most, and 1 ms of decoding. */
enum { BYTES_BEFORE = 4096, BYTES_AFTER = 256 };

/* Nearly all of a cold part's jumps lead back to its function; the rest are tail calls. */
enum { MAX_HOT_PARTS_TRIED = 3 };

bool decode_from_entry(struct decoder *decoder, const struct position *position, uint64_t start,
		       uint64_t end, struct machine *machine)
{
	CLEANUP(listing_deinit) struct listing listing = { decoder, position->code, NULL };

	return start < end && listing_add(&listing, start, end) &&
	       flow_from_entry(&listing, 0, position, machine);
}

/* A function begins after the end of another, which may be a call, and any padding. */
static bool may_begin_function(const struct listing *listing, ptrdiff_t line)
{
	if (listing->lines[line].instruction.is_padding)
		return false;
	while (line--) {
		const struct instruction *before = &listing->lines[line].instruction;

		if (!instruction_goes_on(before) || before->flow == FLOW_CALL)
			return true;
		if (!before->is_padding)
			return false;
	}
	return false;
}

bool decode_from_unmarked_entry(struct decoder *decoder, const struct position *position,
				struct machine *machine)
{
	CLEANUP(listing_deinit) struct listing listing = { decoder, position->code, NULL };

	if (!listing_add_around(&listing, position, BYTES_BEFORE, BYTES_AFTER))
		return false;
	for (ptrdiff_t line = listing_find_position(&listing, position); line >= 0; line--)
		if (may_begin_function(&listing, line) &&
		    flow_from_candidate(&listing, line, position, machine))
			return true;
	return false;
}

bool decode_from_hot_part(struct decoder *decoder, const struct position *position, uint64_t start,
			  uint64_t end, struct machine *machine)
{
	CLEANUP(listing_deinit) struct listing cold = { decoder, position->code, NULL };
	size_t tries = 0;

	if (!listing_add(&cold, start, end))
		return false;
	for (ptrdiff_t i = 0; i < hmlen(cold.lines) && tries < MAX_HOT_PARTS_TRIED; i++) {
		const struct instruction *jump = &cold.lines[i].instruction;
		uint64_t hot_start, hot_end;

		if (!instruction_has_target(jump) || jump->target - start < end - start ||
		    !code_function_range(position->code, jump->target, &hot_start, &hot_end) ||
		    hot_start == jump->target)
			continue;
		tries++;
		if (decode_from_entry(decoder, position, hot_start, hot_end, machine))
			return true;
	}
	return false;
}

/* Prefers sp, which is always known, and then registers that calls preserve. */
static bool add_cfa(const struct machine *machine, const struct arch *arch, struct rule *rule)
{
	const uint32_t choices[] = { UINT32_C(1) << arch->sp_register,
				     UINT32_C(1) << arch->fp_register, arch->callee_saved,
				     UINT32_MAX };

	for (size_t choice = 0; choice < ARRAY_SIZE(choices); choice++) {
		for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++) {
			struct value value = machine->registers[i];

			if ((choices[choice] >> i & 1) &&
			    value_counts_from(value, arch->sp_register)) {
				rule_add_cfa(rule, i, entry_cfa_offset(arch) - value.offset);
				return true;
			}
		}
	}
	return false;
}

/* Says where what `target` held at the entry is now. Memory is preferred: it is always known. */
static bool add_register(const struct machine *machine, const struct arch *arch, uint8_t target,
			 struct value original, struct rule *rule)
{
	struct value sp = machine->registers[arch->sp_register];

	for (size_t i = 0; i < machine->store_count; i++) {
		const struct store *store = &machine->stores[i];
		bool is_popped =
			value_comparable(store->address, sp) && store->address.offset < sp.offset;

		if (!value_equal(store->value, original) || is_popped)
			continue;
		if (value_comparable(store->address, sp) && sp.base == BASE_MOVED_SP) {
			rule_add(rule,
				 (struct recipe){ .target = target,
						  .base = arch->sp_register,
						  .loaded = true,
						  .slot = store->address.offset - sp.offset });
			return true;
		}
		if (value_counts_from(store->address, arch->sp_register)) {
			rule_add_saved(rule, target,
				       store->address.offset - entry_cfa_offset(arch));
			return true;
		}
	}
	for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++) {
		uint8_t holder = (target + i) % ARCH_MAX_REGISTERS;

		if (value_equal(machine->registers[holder], original)) {
			rule_add(rule, (struct recipe){ .target = target, .base = holder });
			return true;
		}
	}
	return false;
}

static bool add_return_address(const struct machine *machine, const struct arch *arch,
			       struct rule *rule)
{
	struct value sp = machine->registers[arch->sp_register];
	struct value original = { .base = arch->return_column };

	if (!arch->has_link_register) {
		/* Only vfork pops it. */
		if (!value_counts_from(sp, arch->sp_register) || sp.offset <= 0) {
			rule_add_saved(rule, arch->return_column, -arch->word_size);
			return true;
		}
		original = (struct value){ .base = arch->sp_register, .loads = 1 };
	}
	return add_register(machine, arch, arch->return_column, original, rule);
}

bool rule_from_machine(const struct machine *machine, const struct arch *arch, struct rule *rule)
{
	struct rule built;

	rule_init(&built, RULE_DECODED);
	if (!add_cfa(machine, arch, &built) || !add_return_address(machine, arch, &built))
		return false;
	for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
		if (arch->callee_saved >> i & 1)
			add_register(machine, arch, (uint8_t)i,
				     (struct value){ .base = (uint8_t)i }, &built);
	rule_finish(&built, arch);
	*rule = built;
	return true;
}
