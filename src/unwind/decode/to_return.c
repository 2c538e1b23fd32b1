/* Running forwards from an address until the function returns. */
#include "decode.h"

#include "base/containers.h"

/* A few milliseconds. Unrolled assembly runs to thousands of instructions before it returns. */
enum { MAX_INSTRUCTIONS = 8192, MAX_PATHS = 256 };

struct path {
	uint64_t address;
	bool called;
	struct value call_sp; /* The highest that sp has been at a call. */
	struct machine machine;
};

struct visit {
	uint64_t key;
};

struct search {
	struct decoder *decoder;
	const struct code *code;
	struct path *paths;	 /* To follow now. */
	struct path *after_call; /* To follow once those have all failed. */
	struct visit *visited;
};

/* False for a value that a recipe cannot express. */
static bool make_recipe(unsigned target, struct value value, struct value cfa,
			struct recipe *recipe)
{
	*recipe = (struct recipe){ .target = (uint8_t)target,
				   .base = value.base,
				   .loaded = value.loads,
				   .offset = value.offset };
	if (value.base >= ARCH_MAX_REGISTERS)
		return false;
	if (!value.loads)
		return true;

	struct value source = value;

	recipe->slot = source.slots[--source.loads];
	source.slots[source.loads] = 0;
	if (target == REGISTER_CFA || !value_comparable(source, cfa))
		return !source.loads;
	recipe->base = REGISTER_CFA;
	recipe->slot -= cfa.offset;
	return true;
}

/*
 * After a call that never returns comes another function, or a part of this one that has no frame.
 * Either would take its return address from where sp was at the call.
 */
static bool is_own_return(const struct path *path, const struct arch *arch)
{
	struct value sp = path->machine.registers[arch->sp_register];
	struct value address = path->machine.registers[arch->return_column];
	struct recipe recipe;

	if (!make_recipe(REGISTER_CFA, sp, sp, &recipe) ||
	    !make_recipe(arch->return_column, address, sp, &recipe) || address.offset)
		return false;
	if (address.base == arch->sp_register && (!address.loads || address.slots[0] < 0))
		return false;
	if (value_counts_from(sp, arch->sp_register) && sp.offset < 0)
		return false;
	return !path->called || !value_comparable(sp, path->call_sp) ||
	       sp.offset - entry_cfa_offset(arch) > path->call_sp.offset;
}

static void build_rule(const struct machine *machine, const struct arch *arch, struct rule *rule)
{
	struct value cfa = machine->registers[arch->sp_register];
	uint32_t wanted = arch->callee_saved | UINT32_C(1) << arch->return_column;
	struct recipe recipe;

	rule_init(rule, RULE_DECODED);
	make_recipe(REGISTER_CFA, cfa, cfa, &recipe);
	rule_add(rule, recipe);
	for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
		if ((wanted >> i & 1) && make_recipe(i, machine->registers[i], cfa, &recipe))
			rule_add(rule, recipe);
	rule_finish(rule, arch);
}

static void note_call(struct path *path, const struct arch *arch)
{
	struct value sp = path->machine.registers[arch->sp_register];

	if (!path->called ||
	    (value_comparable(sp, path->call_sp) && sp.offset > path->call_sp.offset))
		path->call_sp = sp;
	path->called = true;
}

/* Follows one path to its end, and queues those that leave it. True if it ends in a return. */
static bool follow(struct search *search, struct path *path)
{
	const struct arch *arch = search->code->arch;
	struct instruction previous = { .compares_sp = REGISTER_NONE }, instruction;

	while (hmlen(search->visited) < MAX_INSTRUCTIONS &&
	       hmgeti(search->visited, path->address) < 0) {
		hmputs(search->visited, (struct visit){ path->address });
		decode_instruction(search->decoder, search->code, path->address, &instruction);
		machine_execute(&path->machine, arch, &instruction);
		path->address = instruction.target;
		if (instruction.flow == FLOW_JUMP)
			continue;
		if (instruction.flow == FLOW_BRANCH && arrlen(search->paths) < MAX_PATHS)
			arrput(search->paths, *path);
		if (!instruction_goes_on(&instruction))
			return instruction.flow == FLOW_RETURN && is_own_return(path, arch);
		path->address = instruction_end(&instruction);
		machine_fall_through(&path->machine, arch, &previous, &instruction);
		previous = instruction;
		if (instruction.flow == FLOW_CALL) {
			note_call(path, arch);
			if (arrlen(search->after_call) < MAX_PATHS)
				arrput(search->after_call, *path);
			break;
		}
	}
	return false;
}

/* Compilers leave the stack unaligned, and so maybe without a frame, only to call a leaf. */
static bool follows_call_to_leaf(struct decoder *decoder, const struct position *position)
{
	struct position callee = { .code = position->code };
	struct instruction instruction;

	if (!code_follows_call(position->code, position->address, &callee.address) ||
	    !callee.address)
		return false;
	for (size_t i = 0; i < MAX_PATHS; i++) {
		decode_instruction(decoder, callee.code, callee.address, &instruction);
		/* A PLT's jump counts as a return too, but is longer. */
		if (instruction.flow == FLOW_CALL || !instruction_goes_on(&instruction))
			return instruction.flow == FLOW_RETURN && instruction.size <= 2;
		callee.address = instruction_end(&instruction);
	}
	return false;
}

static struct path first_path(struct decoder *decoder, const struct position *position)
{
	const struct arch *arch = position->code->arch;
	struct path path = { .address = position->address };

	machine_init(&path.machine);
	if (position->is_return_address) {
		path.machine.registers[arch->return_column].base = BASE_UNKNOWN;
		if (!follows_call_to_leaf(decoder, position))
			note_call(&path, arch);
	}
	return path;
}

bool decode_to_return(struct decoder *decoder, const struct position *position, bool across_calls,
		      struct rule *rule)
{
	struct search search = { .decoder = decoder, .code = position->code };
	struct path path = first_path(decoder, position);
	bool found;

	while (!(found = follow(&search, &path))) {
		if (!arrlen(search.paths) && across_calls) {
			array_for_each(later, search.after_call)
				arrput(search.paths, *later);
			array_clear(search.after_call);
		}
		if (!arrlen(search.paths))
			break;
		path = arrpop(search.paths);
	}
	if (found)
		build_rule(&path.machine, position->code->arch, rule);
	arrfree(search.paths);
	arrfree(search.after_call);
	hmfree(search.visited);
	return found;
}
