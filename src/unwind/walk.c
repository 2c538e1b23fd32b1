#include "unwind/unwind.h"

#include "base/containers.h"
#include "go.h"
#include "leaf_caller.h"
#include "libunwind.h"
#include "site.h"
#include "unknown_code.h"

/* Only a move to another stack takes sp down. A walk that makes more is going in circles. */
enum { MAX_STACK_SWITCHES = 64 };

struct unwinder {
	struct sites sites;
	struct libunwind *libunwind; /* NULL with the default backend. */
	struct unwind_counts counts;
};

/* How far the way to a frame can be trusted. */
enum evidence {
	/* It is the leaf, or tables led to it from a call. Compilers get those right. */
	EVIDENCE_FIRM,
	/* We inferred it, or tables led to it from an arbitrary instruction, where they may lie. */
	EVIDENCE_NEEDS_CHECK,
};

struct walk {
	struct unwinder *unwinder;
	struct address_space *space;
	const struct snapshot *snapshot;
	struct backtrace *trace;
	struct unwind_cursor cursor;
	enum evidence evidence;
	struct site *callee;	  /* The last site that it has left, */
	uint64_t required_callee; /* and what that asks of its caller. */
	struct obstacle obstacle;
	struct location location; /* Of `located_pc`. */
	uint64_t located_pc;
	struct code code;
};

const char *unwind_end_reason(enum unwind_end end)
{
	static const char *const reasons[] = {
		[UNWIND_COMPLETE] = "complete",
		[UNWIND_NEEDS_REGISTER] = "needs a register",
		[UNWIND_UNREADABLE] = "unreadable stack",
		[UNWIND_NO_RULE] = "no unwind information",
		[UNWIND_BAD_FRAME] = "bad return address",
		[UNWIND_TOO_DEEP] = "too deep",
		[UNWIND_SWITCHING] = "switching stacks",
	};

	return reasons[end];
}

struct unwinder *unwinder_create(enum unwind_backend backend)
{
	struct unwinder *unwinder = XCNEW(struct unwinder);

	if (backend == BACKEND_LIBUNWIND)
		unwinder->libunwind = libunwind_create();
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	libunwind_destroy(unwinder->libunwind);
	sites_deinit(&unwinder->sites);
	free(unwinder);
}

struct unwind_counts unwinder_counts(const struct unwinder *unwinder)
{
	return unwinder->counts;
}

static bool end_with(struct walk *walk, enum unwind_end end)
{
	walk->obstacle.end = end;
	return false;
}

static uint64_t current_sp(const struct walk *walk)
{
	return walk->cursor.registers.value[walk->snapshot->arch->sp_register];
}

/* Most callers are in their callee's mapping, which spares a search. */
static bool locate(struct walk *walk)
{
	struct location *location = &walk->location;
	uint64_t pc = walk->cursor.registers.pc;
	uint64_t inside = pc - walk->cursor.is_return_address;

	if (location->binary && inside >= location->mapping->start &&
	    inside < location->mapping->end) {
		location->file_vaddr += pc - walk->located_pc;
	} else if (address_space_locate(walk->space, inside, location)) {
		location->file_vaddr += pc - inside;
	} else {
		location->binary = NULL;
		return false;
	}
	walk->located_pc = pc;
	walk->code.binary = location->binary;
	return location->mapping->executable;
}

static void add_frame(struct walk *walk, struct binary *binary, uint64_t file_vaddr)
{
	struct backtrace_frame frame = {
		.pc = walk->cursor.registers.pc,
		.sp = current_sp(walk),
		.binary = binary,
		.file_vaddr = file_vaddr,
	};

	arrput(walk->trace->frames, frame);
}

static bool is_established(const struct walk *walk, struct site *site,
			   const struct position *position)
{
	uint64_t callee;

	if (walk->required_callee)
		return code_follows_call(position->code, position->address, &callee) &&
		       callee == walk->required_callee;
	return !position->is_return_address || walk->evidence == EVIDENCE_FIRM ||
	       site_arrival(site, position) != ARRIVAL_NONE;
}

/*
 * CFI that relies on a scratch register across a call says that the callee leaves it alone, as
 * OpenSSL's inner routines do. If that callee is the leaf, we have its value.
 */
static bool take_from_leaf(struct walk *walk, const struct rule *rule, unsigned missing)
{
	const struct snapshot *snapshot = walk->snapshot;

	if (rule->kind != RULE_CFI || missing != rule->cfa_register ||
	    arrlen(walk->trace->frames) != 2 || (snapshot->arch->callee_saved >> missing & 1) ||
	    missing == snapshot->arch->sp_register || !registers_has(&snapshot->registers, missing))
		return false;
	registers_set(&walk->cursor.registers, missing, snapshot->registers.value[missing]);
	return true;
}

/* Applies the site's rule, and works out any register that it needs and the snapshot lacks. */
static bool apply_rule(struct walk *walk, struct site *site, const struct position *position)
{
	struct unwinder *unwinder = walk->unwinder;

	while (!rule_apply(&site->rule, walk->snapshot, &walk->cursor, &walk->obstacle)) {
		unsigned missing = walk->obstacle.missing;

		if (walk->obstacle.end != UNWIND_NEEDS_REGISTER)
			return false;
		if (site_recover(&unwinder->sites, site, position, missing,
				 &walk->cursor.registers))
			unwinder->counts.by_recovered_register++;
		else if (!take_from_leaf(walk, &site->rule, missing))
			return false;
		walk->evidence = EVIDENCE_NEEDS_CHECK;
	}
	return true;
}

static bool leave_by_libunwind(struct walk *walk, const struct rule *rule)
{
	struct unwinder *unwinder = walk->unwinder;

	if (!unwinder->libunwind || rule->kind != RULE_CFI || rule->interrupts ||
	    !libunwind_leave(unwinder->libunwind, walk->snapshot, &walk->location, &walk->cursor))
		return false;
	unwinder->counts.by_libunwind++;
	return true;
}

static bool leave_binary(struct walk *walk)
{
	struct position position = { &walk->code, walk->location.file_vaddr,
				     walk->cursor.is_return_address };
	struct site *site = sites_get_caller(&walk->unwinder->sites, &position, walk->callee);
	bool at_call = position.is_return_address ||
		       (walk->snapshot->syscall.number >= 0 && !arrlen(walk->trace->frames));

	walk->callee = site;
	if (!is_established(walk, site, &position))
		return end_with(walk, UNWIND_BAD_FRAME);
	/* A planted address is not inside a call, so the byte before it is another function's. */
	add_frame(walk, walk->code.binary,
		  site->arrival > ARRIVAL_CALL ? position.address : position_inside(&position));
	walk->evidence =
		at_call && site->rule.kind != RULE_DECODED ? EVIDENCE_FIRM : EVIDENCE_NEEDS_CHECK;
	walk->required_callee = site->required_callee;
	switch (site->rule.kind) {
	case RULE_NONE:
		return end_with(walk, UNWIND_NO_RULE);
	case RULE_ROOT:
		return end_with(walk, UNWIND_COMPLETE);
	case RULE_SWITCHING:
		return end_with(walk, UNWIND_SWITCHING);
	case RULE_GO_SWITCH:
		return go_leave_switch(&position, walk->snapshot, &walk->cursor, &walk->obstacle);
	default:
		return leave_by_libunwind(walk, &site->rule) || apply_rule(walk, site, &position);
	}
}

static bool leave_unknown_code(struct walk *walk)
{
	add_frame(walk, NULL, 0);
	walk->evidence = EVIDENCE_NEEDS_CHECK;
	return unknown_code_leave(&walk->unwinder->sites.decoder, walk->space, walk->snapshot,
				  &walk->cursor, &walk->obstacle);
}

/* A call through a wild pointer faults before anything else happens to the stack. */
static bool leave_wild_call(struct walk *walk)
{
	CLEANUP(rule_deinit) struct rule rule;

	rule_init_entry(&rule, walk->snapshot->arch);
	add_frame(walk, NULL, 0);
	walk->evidence = EVIDENCE_NEEDS_CHECK;
	return rule_apply(&rule, walk->snapshot, &walk->cursor, &walk->obstacle);
}

/* By convention, the outermost frame returns to 0. So does a lot of garbage. */
static bool is_past_root(const struct walk *walk)
{
	const struct arch *arch = walk->snapshot->arch;
	const struct registers *registers = &walk->cursor.registers;

	return !registers->pc &&
	       (walk->evidence == EVIDENCE_FIRM ||
		(arch->has_link_register && registers_has(registers, arch->fp_register) &&
		 !registers->value[arch->fp_register]));
}

/* The mappings may date from the middle of a dlopen, when none of the file was executable yet. */
static bool is_in_function(const struct walk *walk)
{
	const struct location *location = &walk->location;
	uint64_t start, end;

	return location->binary &&
	       binary_function_range(location->binary,
				     location->file_vaddr - walk->cursor.is_return_address, &start,
				     &end);
}

/* Adds the cursor's frame and moves to its caller. False at the end of the walk. */
static bool leave_native(struct walk *walk)
{
	if (walk->cursor.is_return_address && is_past_root(walk))
		return end_with(walk, UNWIND_COMPLETE);
	if (locate(walk) || is_in_function(walk))
		return walk->location.binary ? leave_binary(walk) : leave_unknown_code(walk);
	if (walk->cursor.is_return_address)
		return end_with(walk, UNWIND_BAD_FRAME);
	/* Memory may have been made executable since the mappings were read. */
	if (walk->location.mapping && !arrlen(walk->trace->frames) &&
	    walk->snapshot->source != SNAPSHOT_HELD)
		return leave_unknown_code(walk);
	return leave_wild_call(walk);
}

static bool leave_frame(struct walk *walk, struct foreign_code *foreign)
{
	switch (foreign ? foreign->step(foreign, walk->snapshot, &walk->cursor, walk->trace)
			: FOREIGN_DECLINED) {
	case FOREIGN_STEPPED:
		walk->evidence = EVIDENCE_NEEDS_CHECK;
		return true;
	case FOREIGN_ENDED:
		return end_with(walk, walk->trace->end);
	default:
		return leave_native(walk);
	}
}

static enum unwind_end walk_frames(struct walk *walk, struct foreign_code *foreign)
{
	for (size_t switches = 0; arrlenu(walk->trace->frames) < UNWIND_MAX_FRAMES;) {
		uint64_t sp = current_sp(walk);

		if (!leave_frame(walk, foreign))
			return walk->obstacle.end;
		if (current_sp(walk) <= sp && ++switches > MAX_STACK_SWITCHES)
			return UNWIND_BAD_FRAME;
	}
	return UNWIND_TOO_DEEP;
}

static void walk_from_leaf(struct walk walk, struct foreign_code *foreign)
{
	array_clear(walk.trace->frames);
	walk.trace->end = walk_frames(&walk, foreign);
}

/* A thread that has only begun to run has just got 0 from `clone`, as if in its parent's frame. */
static bool is_newborn(struct decoder *decoder, const struct snapshot *snapshot,
		       const struct position *leaf)
{
	enum { RESULT_TEST_BYTES = 16 }; /* The instructions that tell parent from child. */
	unsigned result = snapshot->arch->result_register;

	if (!registers_has(&snapshot->registers, result) || snapshot->registers.value[result])
		return false;
	for (struct position at = *leaf; leaf->address - at.address <= RESULT_TEST_BYTES;
	     at.address--)
		if (decode_syscall_before(decoder, &at))
			return true;
	return false;
}

/* For a walk that could not get past its leaf, or should not have. */
static void reconsider_leaf(const struct walk *walk, struct foreign_code *foreign)
{
	struct sites *sites = &walk->unwinder->sites;
	struct backtrace *trace = walk->trace;
	struct code code = { .arch = walk->snapshot->arch, .binary = trace->frames->binary };
	struct position leaf = { &code, trace->frames->file_vaddr, false };

	if (!code.binary || trace->frames->named)
		return;

	struct site *site = sites_get(sites, &leaf);

	if (site->rule.kind == RULE_DECODED && is_newborn(&sites->decoder, walk->snapshot, &leaf)) {
		arrsetlen(trace->frames, 1);
		trace->end = UNWIND_COMPLETE;
	} else if (trace->end == UNWIND_BAD_FRAME && arrlen(trace->frames) == 1 &&
		   site_doubt(sites, site, &leaf)) {
		walk_from_leaf(*walk, foreign);
	}
}

/* For a sleeper whose leaf has its return address only in the link register. */
static void recover_link(struct walk *walk, struct foreign_code *foreign)
{
	const struct snapshot *snapshot = walk->snapshot;

	if (snapshot->syscall.number < 0 || !locate(walk) || !walk->location.binary)
		return;

	struct position leaf = { &walk->code, walk->location.file_vaddr, false };
	uint64_t text_start = leaf.address - (walk->located_pc - walk->location.mapping->start);

	if (leaf_find_caller(&walk->unwinder->sites, &leaf, text_start, snapshot,
			     &walk->cursor.registers))
		walk_from_leaf(*walk, foreign);
}

void unwinder_walk(struct unwinder *unwinder, struct address_space *space,
		   const struct snapshot *snapshot, struct foreign_code *foreign,
		   struct backtrace *trace)
{
	struct walk walk = {
		.unwinder = unwinder,
		.space = space,
		.snapshot = snapshot,
		.trace = trace,
		.cursor.registers = snapshot->registers,
		.code.arch = snapshot->arch,
	};

	walk_from_leaf(walk, foreign);

	const struct arch *arch = snapshot->arch;
	bool is_stuck = arrlen(trace->frames) == 1;

	if ((is_stuck && (trace->end == UNWIND_BAD_FRAME || trace->end == UNWIND_UNREADABLE)) ||
	    (arch->follows_clone && arrlen(trace->frames) &&
	     arch->follows_clone(&snapshot->registers)))
		reconsider_leaf(&walk, foreign);
	else if (is_stuck && trace->end == UNWIND_NEEDS_REGISTER && arch->has_link_register)
		recover_link(&walk, foreign);
	if (trace->end == UNWIND_NEEDS_REGISTER && snapshot->source != SNAPSHOT_BLOCKED)
		trace->end = UNWIND_NO_RULE;
}
