#include "site.h"

#include "base/containers.h"
#include "find_rule.h"

void sites_deinit(struct sites *sites)
{
	array_for_each(map, sites->by_binary) {
		for (ptrdiff_t i = 0; i < hmlen(*map); i++) {
			rule_deinit(&(*map)[i].rule);
			arrfree((*map)[i].relations);
		}
		hmfree(*map);
	}
	arrfree(sites->by_binary);
	for (ptrdiff_t i = 0; i < hmlen(sites->leaves); i++)
		arrfree(sites->leaves[i].calls);
	hmfree(sites->leaves);
	decoder_deinit(&sites->decoder);
}

/* By exact address: after DW_CFA_restore_state, libdw misreports where a row starts. */
struct site *sites_get_caller(struct sites *sites, const struct position *position,
			      struct site *callee)
{
	binary_id id = binary_profile_id(position->code->binary);
	uint64_t key = position->address << 1 | position->is_return_address;

	while (arrlenu(sites->by_binary) <= id)
		arrput(sites->by_binary, NULL);

	struct site *map = sites->by_binary[id];
	if (callee && callee->last_caller < hmlenu(map) && map[callee->last_caller].key == key)
		return &map[callee->last_caller];

	struct site *site = hmgetp_null(sites->by_binary[id], key);
	if (site && callee)
		callee->last_caller = (uint32_t)(site - map);
	if (site)
		return site;

	struct site fresh = { .key = key };

	find_rule(&sites->decoder, position, &fresh);
	hmputs(sites->by_binary[id], fresh);
	return hmgetp(sites->by_binary[id], key);
}

struct site *sites_get(struct sites *sites, const struct position *position)
{
	return sites_get_caller(sites, position, NULL);
}

enum arrival_kind site_arrival(struct site *site, const struct position *position)
{
	const struct code *code = position->code;
	uint64_t callee, start, end;
	struct symbol symbol;

	if (site->arrival != ARRIVAL_UNCHECKED)
		return site->arrival;
	if (code_follows_call(code, position->address, &callee))
		return site->arrival = ARRIVAL_CALL;
	if (binary_find_symbol(code->binary, "makecontext", &symbol) &&
	    code_function_range(code, position->address, &start, &end) &&
	    start == position->address)
		return site->arrival = ARRIVAL_ENTRY;
	return site->arrival = ARRIVAL_NONE;
}

/* The decoder and the compiler must agree on where the CFA is, or the decoder is not believed. */
static bool agrees_with_rule(const struct machine *machine, const struct rule *rule,
			     const struct arch *arch)
{
	if (rule->cfa_register == REGISTER_NONE)
		return true;

	struct value base = machine->registers[rule->cfa_register];

	return value_counts_from(base, arch->sp_register) &&
	       base.offset + (int64_t)rule->cfa_offset == entry_cfa_offset(arch);
}

static bool decode_frame(struct decoder *decoder, const struct site *site,
			 const struct position *position, struct machine *machine)
{
	const struct arch *arch = position->code->arch;
	uint64_t start, end;

	if (!code_function_range(position->code, position_inside(position), &start, &end))
		return decode_from_unmarked_entry(decoder, position, machine) &&
		       agrees_with_rule(machine, &site->rule, arch);
	if (decode_from_entry(decoder, position, start, end, machine) &&
	    agrees_with_rule(machine, &site->rule, arch))
		return true;
	return decode_from_hot_part(decoder, position, start, end, machine) &&
	       agrees_with_rule(machine, &site->rule, arch);
}

/*
 * In a frame of fixed size, fp is a constant distance from sp. After alloca it is not, but a
 * register that a callee saved may still point at a local variable.
 */
static void find_relations(struct decoder *decoder, struct site *site,
			   const struct position *position)
{
	struct machine machine;

	site->has_relations = true;
	if (!decode_frame(decoder, site, position, &machine))
		return;
	for (unsigned target = 0; target < ARCH_MAX_REGISTERS; target++) {
		for (unsigned base = 0; base < ARCH_MAX_REGISTERS; base++) {
			struct value to = machine.registers[target], from = machine.registers[base];
			bool is_stack = to.base == position->code->arch->sp_register ||
					to.base == BASE_MOVED_SP;

			if (target != base && is_stack && !to.loads && value_comparable(to, from))
				arrput(site->relations,
				       ((struct relation){ (uint8_t)target, (uint8_t)base,
							   to.offset - from.offset }));
		}
	}
}

bool site_recover(struct sites *sites, struct site *site, const struct position *position,
		  unsigned missing, struct registers *registers)
{
	const struct arch *arch = position->code->arch;

	/* A return address that was never stored is in no relation to the stack. */
	if (missing == arch->return_column)
		return false;
	if (!site->has_relations)
		find_relations(&sites->decoder, site, position);
	array_for_each(relation, site->relations) {
		if (relation->target == missing && registers_has(registers, relation->base)) {
			uint64_t value =
				registers->value[relation->base] + (uint64_t)relation->offset;

			registers_set(registers, missing, arch_word(arch, value));
			return true;
		}
	}
	return false;
}

bool site_doubt(struct sites *sites, struct site *site, const struct position *position)
{
	struct rule proven;

	if (site->rule.kind != RULE_CFI || site->rule.interrupts || position->is_return_address ||
	    site->was_doubted)
		return false;
	site->was_doubted = true;
	if (!decode_to_return(&sites->decoder, position, false, &proven))
		return false;
	rule_deinit(&site->rule);
	site->rule = proven;
	return true;
}
