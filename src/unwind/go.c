#include "go.h"
#include "base/text.h"

#include <string.h>
#include <sys/param.h>

/* The largest frame from which the runtime switches stacks is well under this many words. */
enum { MAX_CALLER_WORDS = 256 };

static bool is_named(const struct symbol *symbol, const char *name)
{
	const char *rest = after_prefix(symbol->name, name);

	return rest && (!*rest || !strcmp(rest, ".abi0"));
}

/*
 * Go preserves no register across a call but fp, which every function with a frame saves: on x86-64
 * below its return address, and on aarch64 just below sp.
 */
static void make_frame_rule(const struct arch *arch, const struct go_frame *frame,
			    struct rule *rule)
{
	int32_t delta = (int32_t)MIN(frame->sp_delta, INT32_MAX / 2), word = arch->word_size;

	if (!delta) {
		rule_init_entry(rule, arch);
	} else {
		rule_init(rule, RULE_NONE);
		rule_add_cfa(rule, arch->sp_register, delta + entry_cfa_offset(arch));
		rule_add_saved(rule, arch->return_column, arch->has_link_register ? -delta : -word);
		if (arch->elf_machine == EM_X86_64)
			rule_add_saved(rule, arch->fp_register, -2 * word);
		rule_finish(rule, arch);
	}
	rule->kind = RULE_TABLE;
}

/* After its switch, the thread has left the goroutine and starts afresh on its own stack. */
static bool leaves_for_good(const struct symbol *function)
{
	return is_named(function, "runtime.mcall") || is_named(function, "runtime.morestack") ||
	       is_named(function, "runtime.clone");
}

/*
 * A signal handler fakes a call from wherever the goroutine was. Where calls use a link register,
 * it first pushes the one that the goroutine had.
 */
static void make_injected_rule(const struct arch *arch, const struct go_frame *frame,
			       struct rule *rule)
{
	enum { PUSHED_SIZE = 16 };

	if (arch->has_link_register) {
		int32_t cfa = (int32_t)MIN(frame->sp_delta, INT32_MAX / 2) + PUSHED_SIZE;

		rule_init(rule, RULE_TABLE);
		rule_add_cfa(rule, arch->sp_register, cfa);
		rule_add_saved(rule, arch->return_column, -PUSHED_SIZE);
		if (frame->sp_delta)
			rule_add_saved(rule, REGISTER_PC, -cfa);
		else
			rule_add(rule, (struct recipe){ .target = REGISTER_PC,
							.base = arch->return_column });
		rule_finish(rule, arch);
	} else {
		make_frame_rule(arch, frame, rule);
	}
	rule->interrupts = true;
}

/* The tables say nothing true of a function that writes sp, but there are only a handful. */
static void make_switch_rule(struct decoder *decoder, const struct position *position,
			     const struct symbol *function, struct site *site)
{
	const struct arch *arch = position->code->arch;
	struct rule *rule = &site->rule;
	struct machine machine;
	bool decoded = decode_from_entry(decoder, position, function->file_vaddr,
					 function->file_vaddr + function->size, &machine);
	bool has_switched = !decoded || !value_counts_from(machine.registers[arch->sp_register],
							   arch->sp_register);

	if (has_switched && leaves_for_good(function)) {
		rule_init(rule, RULE_ROOT);
	} else if (decoded && rule_from_machine(&machine, arch, rule)) {
		/*
		 * Around the vDSO, a register keeps the old sp. It leads to a stack that may have
		 * changed since a running thread was copied.
		 */
		if (has_switched)
			site->required_callee = function->file_vaddr;
	} else if (arch->elf_machine == EM_X86_64 && (is_named(function, "runtime.systemstack") ||
						      is_named(function, "runtime.asmcgocall"))) {
		rule_init(rule, RULE_GO_SWITCH);
	} else {
		rule_init(rule, RULE_SWITCHING);
	}
}

bool go_find_rule(struct decoder *decoder, const struct position *position, struct site *site)
{
	struct binary *binary = position->code->binary;
	struct go_frame frame;
	struct symbol function;

	if (!binary_go_frame(binary, position_inside(position), &frame))
		return false;
	if (!binary_function_at(binary, position_inside(position), &function))
		function = (struct symbol){ .name = "" };

	/* Go's own tracebacks end at its signal handler, but the kernel's frame lies beyond. */
	if (frame.is_top && !is_named(&function, "runtime.sigtramp")) {
		rule_init(&site->rule, RULE_ROOT);
		if (is_named(&function, "runtime.goexit"))
			site->arrival = ARRIVAL_EXPECTED;
	} else if (frame.writes_sp) {
		make_switch_rule(decoder, position, &function, site);
	} else if (is_named(&function, "runtime.asyncPreempt") ||
		   is_named(&function, "runtime.sigpanic")) {
		make_injected_rule(position->code->arch, &frame, &site->rule);
	} else {
		make_frame_rule(position->code->arch, &frame, &site->rule);
	}
	return true;
}

struct switch_search {
	const struct position *position;
	const struct snapshot *snapshot;
	struct obstacle *obstacle;
	uint64_t bias;
	uint64_t function; /* Where the one that switched begins. */
};

/* Whether a slot holds the return address of a direct call to the function that switched. */
static bool holds_return(const struct switch_search *search, uint64_t slot,
			 struct unwind_cursor *caller, uint64_t *caller_fp)
{
	const struct arch *arch = search->snapshot->arch;
	const struct code *code = search->position->code;
	struct go_frame frame;
	uint64_t pc, callee;

	if (!word_get(search->snapshot, slot, &pc, search->obstacle) ||
	    !code_follows_call(code, pc - search->bias, &callee) || callee != search->function ||
	    !binary_go_frame(code->binary, pc - search->bias - 1, &frame))
		return false;
	*caller = (struct unwind_cursor){ .registers.pc = pc, .is_return_address = true };
	registers_set(&caller->registers, arch->sp_register, slot + arch->word_size);
	*caller_fp = slot + frame.sp_delta;
	return true;
}

/*
 * The switch leaves fp alone. Since Go 1.21 it points at the switching function's own frame record.
 * Before that it points at the caller's, and the return address is where a frame of the right size
 * would have put it.
 */
static bool leave_by_fp(const struct switch_search *search, uint64_t fp,
			struct unwind_cursor *caller)
{
	size_t word = search->snapshot->arch->word_size;
	uint64_t caller_fp, saved_fp;

	if (holds_return(search, fp + word, caller, &caller_fp) &&
	    word_get(search->snapshot, fp, &saved_fp, search->obstacle) && saved_fp == caller_fp)
		return true;
	for (size_t i = 1; i <= MAX_CALLER_WORDS && search->obstacle->end != UNWIND_UNREADABLE; i++)
		if (holds_return(search, fp - i * word, caller, &caller_fp) && caller_fp == fp)
			return true;
	return false;
}

/*
 * C code need not preserve fp where we can see it. But asmcgocall keeps, side by side, its depth in
 * the goroutine's stack and the goroutine, whose second word is the top of that stack.
 */
static bool leave_by_depth(const struct switch_search *search, uint64_t sp,
			   struct unwind_cursor *caller)
{
	static const uint8_t depth_offsets[] = { 0, 40 }; /* In newer and in older versions. */
	const struct snapshot *snapshot = search->snapshot;
	size_t word = snapshot->arch->word_size;
	uint64_t depth, goroutine, top, caller_fp;

	for (size_t i = 0; i < sizeof(depth_offsets); i++)
		if (word_get(snapshot, sp + depth_offsets[i], &depth, search->obstacle) &&
		    word_get(snapshot, sp + depth_offsets[i] + word, &goroutine,
			     search->obstacle) &&
		    word_get(snapshot, goroutine + word, &top, search->obstacle) &&
		    (holds_return(search, top - depth, caller, &caller_fp) ||
		     holds_return(search, top - depth + word, caller, &caller_fp)))
			return true;
	return false;
}

bool go_leave_switch(const struct position *position, const struct snapshot *snapshot,
		     struct unwind_cursor *cursor, struct obstacle *obstacle)
{
	const struct arch *arch = snapshot->arch;
	const struct registers *registers = &cursor->registers;
	struct switch_search search = { position, snapshot, obstacle,
					registers->pc - position->address, 0 };
	struct unwind_cursor caller;
	struct symbol function;
	uint64_t fp;

	obstacle->end = UNWIND_SWITCHING;
	if (!binary_function_at(position->code->binary, position_inside(position), &function))
		return false;
	search.function = function.file_vaddr;
	if (!is_named(&function, "runtime.asmcgocall") ||
	    !leave_by_depth(&search, registers->value[arch->sp_register], &caller)) {
		obstacle->end = UNWIND_SWITCHING;
		if (!register_get(registers, arch->fp_register, &fp, obstacle) ||
		    !leave_by_fp(&search, fp, &caller))
			return false;
	}
	*cursor = caller;
	return true;
}
