#include "rule.h"

#include "base/containers.h"
#include "expression.h"

#include <string.h>

/* Leaf functions on x86-64 may keep data this far below sp. */
enum { RED_ZONE_SIZE = 128 };

void rule_init(struct rule *rule, enum rule_kind kind)
{
	*rule = (struct rule){ .kind = (uint8_t)kind, .cfa_register = REGISTER_NONE };
	memset(rule->block, REGISTER_NONE, sizeof(rule->block));
}

void rule_add(struct rule *rule, struct recipe recipe)
{
	bool is_sum = !recipe.loaded && !recipe.ops;

	if (is_sum && recipe.target == REGISTER_CFA) {
		rule->cfa_register = recipe.base;
		rule->cfa_offset = recipe.offset;
	} else if (is_sum && recipe.target == recipe.base && !recipe.offset) {
		rule->kept |= UINT32_C(1) << recipe.target;
	} else {
		arrput(rule->recipes, recipe);
	}
}

void rule_add_cfa(struct rule *rule, unsigned base, int32_t offset)
{
	rule_add(rule, (struct recipe){
			       .target = REGISTER_CFA, .base = (uint8_t)base, .offset = offset });
}

void rule_add_saved(struct rule *rule, unsigned target, int32_t cfa_offset)
{
	rule_add(rule, (struct recipe){ .target = (uint8_t)target,
					.base = REGISTER_CFA,
					.loaded = true,
					.slot = cfa_offset });
}

static bool fits_block(const struct recipe *recipe, const struct arch *arch)
{
	return recipe->base == REGISTER_CFA && recipe->loaded && !recipe->ops && !recipe->offset &&
	       recipe->slot % arch->word_size == 0 && recipe->target < ARCH_MAX_REGISTERS &&
	       recipe->target != arch->sp_register;
}

void rule_finish(struct rule *rule, const struct arch *arch)
{
	int64_t top = INT32_MIN;
	size_t left = 0;

	array_for_each(recipe, rule->recipes)
		if (fits_block(recipe, arch))
			top = MAX(top, recipe->slot);

	int64_t bottom = top;

	array_for_each(recipe, rule->recipes)
		if (fits_block(recipe, arch) &&
		    (top - recipe->slot) / arch->word_size < RULE_BLOCK_WORDS)
			bottom = MIN(bottom, recipe->slot);

	array_for_each(recipe, rule->recipes) {
		int64_t word = (recipe->slot - bottom) / arch->word_size;

		if (fits_block(recipe, arch) && word >= 0 && rule->block[word] == REGISTER_NONE) {
			rule->block[word] = recipe->target;
			rule->block_words = (uint8_t)MAX(rule->block_words, word + 1);
		} else {
			rule->recipes[left++] = *recipe;
		}
	}
	rule->block_offset = (int32_t)bottom;
	if (left)
		arrsetlen(rule->recipes, left);
	else
		arrfree(rule->recipes);
}

void rule_deinit(struct rule *rule)
{
	arrfree(rule->recipes);
}

void rule_init_entry(struct rule *rule, const struct arch *arch)
{
	rule_init(rule, RULE_DECODED);
	rule_add_cfa(rule, arch->sp_register, entry_cfa_offset(arch));
	rule->kept = arch->callee_saved;
	if (arch->has_link_register)
		rule->kept |= UINT32_C(1) << arch->return_column;
	else
		rule_add_saved(rule, arch->return_column, -arch->word_size);
	rule_finish(rule, arch);
}

bool register_get(const struct registers *registers, uint64_t number, uint64_t *value,
		  struct obstacle *obstacle)
{
	if (number >= ARCH_MAX_REGISTERS) {
		obstacle->end = UNWIND_NO_RULE;
		return false;
	}
	if (!registers_has(registers, (unsigned)number)) {
		*obstacle = (struct obstacle){ UNWIND_NEEDS_REGISTER, (unsigned)number };
		return false;
	}
	*value = registers->value[number];
	return true;
}

bool word_get(const struct snapshot *snapshot, uint64_t address, uint64_t *value,
	      struct obstacle *obstacle)
{
	const struct arch *arch = snapshot->arch;

	if (memory_read_uint(snapshot->memory, arch_word(arch, address), arch->word_size, value))
		return true;
	obstacle->end = UNWIND_UNREADABLE;
	return false;
}

/* A step in the making. Nothing reaches the cursor until all of it has worked. */
struct step {
	const struct rule *rule;
	const struct snapshot *snapshot;
	const struct unwind_cursor *cursor;
	struct obstacle *obstacle;
	uint64_t sp, cfa;
	uint32_t kept;
	uint64_t restored;
	uint64_t value[REGISTER_NONE];
};

static void restore(struct step *step, unsigned target, uint64_t value)
{
	step->value[target] = value;
	step->restored |= UINT64_C(1) << target;
}

static bool is_below_sp(const struct step *step, uint64_t address)
{
	return step->sp - address - 1 < RED_ZONE_SIZE;
}

/* The address that a loading recipe reads, or the value of another before its offset. */
static bool recipe_start(const struct step *step, const struct recipe *recipe, uint64_t *start)
{
	const struct registers *registers = &step->cursor->registers;

	if (recipe->ops)
		return expression_evaluate(recipe->ops, recipe->op_count, step->snapshot, registers,
					   recipe->target == REGISTER_CFA ? NULL : &step->cfa,
					   start, step->obstacle);
	*start = step->cfa;
	if (recipe->base != REGISTER_CFA &&
	    !register_get(registers, recipe->base, start, step->obstacle))
		return false;
	*start += (uint64_t)recipe->slot;
	return true;
}

static bool recipe_value(const struct step *step, const struct recipe *recipe, uint64_t start,
			 uint64_t *value)
{
	/* The decoder may have seen a load, through fp, of what is yet to be pushed. */
	if (recipe->loaded && step->rule->kind == RULE_DECODED && is_below_sp(step, start)) {
		step->obstacle->end = UNWIND_NO_RULE;
		return false;
	}
	if (recipe->loaded && !word_get(step->snapshot, start, &start, step->obstacle))
		return false;
	*value = arch_word(step->snapshot->arch, start + (uint64_t)recipe->offset);
	return true;
}

static bool find_cfa(struct step *step)
{
	const struct rule *rule = step->rule;
	uint64_t start;

	if (rule->cfa_register == REGISTER_NONE)
		return recipe_start(step, rule->recipes, &start) &&
		       recipe_value(step, rule->recipes, start, &step->cfa);
	if (!register_get(&step->cursor->registers, rule->cfa_register, &start, step->obstacle))
		return false;
	step->cfa = arch_word(step->snapshot->arch, start + (uint64_t)rule->cfa_offset);
	return true;
}

/*
 * In an epilogue, gcc's CFI goes on saying that a register is saved after it has been popped. So a
 * slot below sp is either spent, and the register holds the value, or in the red zone.
 */
static void restore_from_below_sp(struct step *step, unsigned target, uint64_t address)
{
	const struct arch *arch = step->snapshot->arch;
	uint64_t value;

	if (arch->elf_machine == EM_X86_64 && step->rule->kind == RULE_CFI &&
	    step->snapshot->source != SNAPSHOT_COPIED && !step->cursor->is_return_address &&
	    word_get(step->snapshot, address, &value, step->obstacle))
		restore(step, target, value);
	else
		step->kept |= UINT32_C(1) << target;
}

static bool restore_block(struct step *step)
{
	const struct rule *rule = step->rule;
	size_t word_size = step->snapshot->arch->word_size;
	uint64_t address = step->cfa + (uint64_t)rule->block_offset;
	size_t first = 0;
	union {
		uint64_t wide[RULE_BLOCK_WORDS];
		uint32_t narrow[RULE_BLOCK_WORDS];
	} words;

	for (; first < rule->block_words && is_below_sp(step, address);
	     first++, address += word_size)
		if (rule->block[first] != REGISTER_NONE)
			restore_from_below_sp(step, rule->block[first], address);

	size_t count = rule->block_words - first;

	if (count && !memory_read(step->snapshot->memory, address, &words, count * word_size)) {
		step->obstacle->end = UNWIND_UNREADABLE;
		return false;
	}
	for (size_t i = 0; i < count; i++)
		if (rule->block[first + i] != REGISTER_NONE)
			restore(step, rule->block[first + i],
				word_size == sizeof(uint64_t) ? words.wide[i] : words.narrow[i]);
	return true;
}

/*
 * A function that realigns its stack saves registers relative to fp, and its CFI still says so
 * once fp has been popped. The slots then seem to lie in the caller's frame, or nowhere.
 */
static bool is_spent(const struct step *step, const struct recipe *recipe, uint64_t address)
{
	const struct arch *arch = step->snapshot->arch;

	return recipe->ops && recipe->loaded && !step->rule->interrupts &&
	       !step->cursor->is_return_address && (arch->callee_saved >> recipe->target & 1) &&
	       step->sp <= step->cfa && (address < step->sp || address >= step->cfa);
}

/* A register that cannot be restored is merely lost, unless the walk depends on it. */
static bool restore_others(struct step *step)
{
	const struct arch *arch = step->snapshot->arch;

	array_for_each(recipe, step->rule->recipes) {
		uint64_t start, value;

		if (recipe->target == REGISTER_CFA)
			continue;

		bool started = recipe_start(step, recipe, &start);

		if (started && is_spent(step, recipe, start))
			step->kept |= UINT32_C(1) << recipe->target;
		else if (started && recipe_value(step, recipe, start, &value))
			restore(step, recipe->target, value);
		else if (recipe->target == arch->return_column || recipe->target == REGISTER_PC ||
			 recipe->target == arch->sp_register)
			return false;
	}
	return true;
}

static bool commit(const struct step *step, struct unwind_cursor *cursor)
{
	const struct arch *arch = step->snapshot->arch;
	struct registers *registers = &cursor->registers;
	uint32_t return_bit = UINT32_C(1) << arch->return_column;
	uint32_t known = (registers->known & step->kept) | (uint32_t)step->restored;
	bool has_pc = step->restored >> REGISTER_PC & 1;

	if (!has_pc && !(known & return_bit)) {
		step->obstacle->end =
			step->kept & return_bit ? UNWIND_NEEDS_REGISTER : UNWIND_NO_RULE;
		step->obstacle->missing = arch->return_column;
		return false;
	}
	for (uint32_t left = (uint32_t)step->restored; left; left &= left - 1)
		registers->value[__builtin_ctz(left)] = step->value[__builtin_ctz(left)];
	registers->known = has_pc ? known : known & ~return_bit;
	registers->pc = has_pc ? step->value[REGISTER_PC]
			       : registers->value[arch->return_column] & arch->code_mask;
	cursor->is_return_address = !step->rule->interrupts;
	return true;
}

bool rule_apply(const struct rule *rule, const struct snapshot *snapshot,
		struct unwind_cursor *cursor, struct obstacle *obstacle)
{
	const struct arch *arch = snapshot->arch;
	const struct registers *registers = &cursor->registers;
	struct step step; /* Not zeroed, for speed: only restored values are read. */

	step.rule = rule;
	step.snapshot = snapshot;
	step.cursor = cursor;
	step.obstacle = obstacle;
	step.sp = registers_has(registers, arch->sp_register) ? registers->value[arch->sp_register]
							      : 0;
	step.cfa = 0;
	step.kept = rule->kept;
	step.restored = 0;
	if (!find_cfa(&step))
		return false;
	restore(&step, arch->sp_register, step.cfa);
	if (!restore_block(&step) || !restore_others(&step))
		return false;
	return commit(&step, cursor);
}
