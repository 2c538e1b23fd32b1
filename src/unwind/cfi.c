#include "cfi.h"

#include "base/containers.h"

#include <dwarf.h>

static bool fits_offset(uint64_t number)
{
	return (int64_t)number == (int32_t)number;
}

static bool add_cfa(struct rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx) {
		if (ops->number >= ARCH_MAX_REGISTERS || !fits_offset(ops->number2))
			return false;
		rule_add_cfa(rule, (unsigned)ops->number, (int32_t)ops->number2);
		return true;
	}
	rule_add(rule, (struct recipe){
			       .target = REGISTER_CFA, .ops = ops, .op_count = (uint32_t)count });
	return true;
}

/* libdw spells the plain rules as short expressions: a register, or the CFA and an offset. */
static bool simplify(const Dwarf_Op *ops, size_t count, struct recipe *recipe)
{
	uint64_t offset = count > 1 ? ops[1].number : 0;

	if (ops->atom == DW_OP_regx) {
		recipe->base = (uint8_t)ops->number;
		recipe->loaded = false;
		return ops->number < ARCH_MAX_REGISTERS;
	}
	recipe->base = REGISTER_CFA;
	if (recipe->loaded)
		recipe->slot = (int32_t)offset;
	else
		recipe->offset = (int32_t)offset;
	return fits_offset(offset);
}

/* Adds the rule of one column for the register `target`. False if the column is undefined. */
static bool add_register(struct rule *rule, const struct arch *arch, Dwarf_Frame *frame, int column,
			 uint8_t target)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, column, storage, &ops, &count))
		return true;
	if (!count) {
		/* libdw's defaults are not the ABI's: it has rbx undefined and rax preserved. */
		bool is_link = target == arch->return_column && arch->has_link_register && !ops;

		if (is_link && column < ARCH_MAX_REGISTERS)
			rule_add(rule,
				 (struct recipe){ .target = target, .base = (uint8_t)column });
		else if (arch->callee_saved >> target & 1)
			rule->kept |= UINT32_C(1) << target;
		return !ops;
	}

	struct recipe recipe = { .target = target,
				 .loaded = ops[count - 1].atom != DW_OP_stack_value };

	count -= !recipe.loaded;
	if (ops != storage) {
		recipe.ops = ops;
		recipe.op_count = (uint32_t)count;
	} else if (!simplify(ops, count, &recipe)) {
		return true;
	}
	/* That the caller's sp is the CFA goes without saying. */
	if (target != arch->sp_register || recipe.base != REGISTER_CFA || recipe.loaded ||
	    recipe.offset)
		rule_add(rule, recipe);
	return true;
}

/*
 * glibc's resolver for aarch64 leaves out the two words that the PLT has pushed, and so has its
 * return address saved above the CFA.
 */
static void include_plt_words(struct rule *rule, const struct arch *arch)
{
	int32_t missing = 0;

	array_for_each(recipe, rule->recipes)
		if (recipe->target == arch->return_column && recipe->base == REGISTER_CFA &&
		    recipe->loaded && recipe->slot == arch->word_size)
			missing = 2 * arch->word_size;
	if (!missing)
		return;
	rule->kind = RULE_TABLE; /* So that libunwind is not left to follow the CFI. */
	rule->cfa_offset += missing;
	array_for_each(recipe, rule->recipes)
		if (recipe->base == REGISTER_CFA && recipe->loaded)
			recipe->slot -= missing;
}

bool cfi_rule(Dwarf_CFI *cfi, const struct arch *arch, uint64_t file_vaddr, struct rule *rule,
	      uint64_t *row_end)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	struct rule found;

	if (!cfi || dwarf_cfi_addrframe(cfi, file_vaddr, &frame))
		return false;
	rule_init(&found, RULE_CFI);

	int return_column = dwarf_frame_info(frame, NULL, row_end, &found.interrupts);

	if (return_column < 0 || !add_cfa(&found, frame))
		return false;
	if (!add_register(&found, arch, frame, return_column, arch->return_column))
		found.kind = RULE_ROOT;
	for (uint8_t number = 0; number < arch->register_count; number++)
		if (number != arch->return_column)
			add_register(&found, arch, frame, number, number);
	if (arch->has_link_register && !found.interrupts && found.cfa_register == arch->sp_register)
		include_plt_words(&found, arch);
	rule_finish(&found, arch);
	*rule = found;
	return true;
}
