#include "leaf_caller.h"

#include "base/containers.h"
#include "decode/cpu.h"

enum {
	/* Above the blocking calls of a C library, which all go through one routine. */
	MOST_CALLS = 64,
	/* A wrapper that only adds arguments takes no more instructions than this. */
	LONGEST_WRAPPER = 4,
	/* The search for calls takes about 10 ms in this much code. */
	MOST_TEXT_BYTES = 32 << 20,
	/* How far back the entry of a function that nothing marks may be: above musl's. */
	LONGEST_UNMARKED = 256,
	STEP = sizeof(uint32_t),
};

/* The target of a direct jump at an address; 0 if there is none. */
static uint64_t jump_at(const struct code *code, uint64_t address)
{
	const uint8_t *bytes = code_span(code, address, STEP);
	bool is_call = false;
	uint64_t target = bytes ? aarch64_branch_target(bytes, address, &is_call) : 0;

	return is_call ? 0 : target;
}

static bool runs_to(struct decoder *decoder, uint64_t entry, const struct position *position)
{
	struct machine machine;

	return position->address - entry <= LONGEST_UNMARKED &&
	       decode_from_entry(decoder, position, entry, position->address + LONGEST_UNMARKED,
				 &machine);
}

static bool is_exported(struct binary *binary, uint64_t address)
{
	struct symbol symbol;

	return binary_function_at(binary, address, &symbol) &&
	       binary_find_export(binary, symbol.name, &symbol);
}

/* The code that holds a leaf, and so its callers. */
struct text {
	const struct code *code;
	const uint8_t *bytes;
	uint64_t start, end;
};

static uint64_t branch_in(const struct text *text, uint64_t address, bool *is_call)
{
	return aarch64_branch_target(text->bytes + (address - text->start), address, is_call);
}

/* Where nothing marks a function, it begins at the last address before it that is called. */
static uint64_t unmarked_entry(const struct text *text, uint64_t pc)
{
	uint64_t entry = 0;

	for (uint64_t at = text->start; at < text->end; at += STEP) {
		bool is_call;
		uint64_t target = branch_in(text, at, &is_call);

		if (is_call && target > entry && target <= pc)
			entry = target;
	}
	return entry;
}

/*
 * Adds the calls to the function [start, end). Of tail calls to it, `alias` gets one that is a
 * whole function; any other hides its caller, and gives false.
 */
static bool add_calls(const struct text *text, uint64_t start, uint64_t end, struct leaf *leaf,
		      uint64_t *alias)
{
	if (is_exported(text->code->binary, start))
		return false;
	for (uint64_t at = text->start; at < text->end; at += STEP) {
		struct call_site call = { .return_address = at + STEP };
		bool is_call;

		if (branch_in(text, at, &is_call) != start || at - start < end - start)
			continue;
		if (!code_function_range(text->code, at, &call.start, &call.end))
			call.start = call.end = 0;
		if (is_call && arrlen(leaf->calls) < MOST_CALLS)
			arrput(leaf->calls, call);
		else if (!is_call && !*alias && call.start == at && call.end == at + STEP)
			*alias = at;
		else
			return false;
	}
	return true;
}

/* False if the leaf's function may be reached in some other way too. */
static bool find_calls(struct decoder *decoder, const struct position *position,
		       uint64_t text_start, struct leaf *leaf)
{
	struct text text = { position->code, .start = text_start };
	uint64_t start, end = position->address, alias = 0;
	size_t size;

	if (!(text.bytes = code_bytes(text.code, text_start, &size)) || size > MOST_TEXT_BYTES)
		return false;
	text.end = text_start + size - size % STEP;
	if (!code_function_range(text.code, position->address, &start, &end) &&
	    !runs_to(decoder, start = unmarked_entry(&text, position->address), position))
		return false;
	return add_calls(&text, start, end, leaf, &alias) &&
	       (!alias || add_calls(&text, alias, alias + STEP, leaf, &alias));
}

/* Whether a call to its function may have led to another of the calls instead. */
static bool is_ambiguous(const struct code *code, const struct leaf *leaf,
			 const struct call_site *call)
{
	array_for_each(other, leaf->calls)
		if (other != call && (!call->start || !other->start || other->start == call->start))
			return true;
	for (uint64_t at = call->start; at < call->end && code_span(code, at, STEP); at += STEP) {
		uint64_t target = jump_at(code, at);

		array_for_each(other, leaf->calls)
			if (other != call && other->start == target)
				return true;
	}
	return false;
}

static struct leaf *get_leaf(struct sites *sites, const struct position *position,
			     uint64_t text_start)
{
	enum { ADDRESS_BITS = 40 };
	struct leaf leaf = { .key = (uint64_t)binary_profile_id(position->code->binary)
					    << ADDRESS_BITS |
				    position->address };

	if (position->address >> ADDRESS_BITS)
		return NULL;
	if (hmgeti(sites->leaves, leaf.key) < 0) {
		if (!find_calls(&sites->decoder, position, text_start, &leaf))
			arrfree(leaf.calls);
		array_for_each(call, leaf.calls)
			call->is_ambiguous = is_ambiguous(position->code, &leaf, call);
		hmputs(sites->leaves, leaf);
	}
	return hmgetp(sites->leaves, leaf.key);
}

static bool step_out(struct sites *sites, const struct position *position,
		     const struct snapshot *snapshot, struct unwind_cursor *cursor)
{
	struct site *site = sites_get(sites, position);
	struct obstacle obstacle;

	if (site->rule.kind != RULE_CFI && site->rule.kind != RULE_TABLE &&
	    site->rule.kind != RULE_DECODED)
		return false;
	while (!rule_apply(&site->rule, snapshot, cursor, &obstacle))
		if (obstacle.end != UNWIND_NEEDS_REGISTER ||
		    !site_recover(sites, site, position, obstacle.missing, &cursor->registers))
			return false;
	return true;
}

/* Where the leaf's caller would return to, if this were the call; 0 if that is unknown. */
static uint64_t next_return(struct sites *sites, const struct position *leaf,
			    const struct snapshot *snapshot, const struct call_site *call)
{
	uint64_t bias = snapshot->registers.pc - leaf->address;
	struct unwind_cursor cursor = { .registers = snapshot->registers };
	struct position caller = { leaf->code, call->return_address, true };

	registers_set(&cursor.registers, snapshot->arch->return_column, bias + caller.address);
	return step_out(sites, leaf, snapshot, &cursor) &&
			       step_out(sites, &caller, snapshot, &cursor)
		       ? cursor.registers.pc - bias
		       : 0;
}

/* The function that the call before an address leads to, past a wrapper that only jumps on. */
static uint64_t callee_before(struct decoder *decoder, const struct code *code, uint64_t address)
{
	struct instruction next = { .flow = FLOW_NEXT };
	uint64_t callee;

	if (!code_follows_call(code, address, &callee) || !callee)
		return 0;
	for (uint64_t i = 0; i < LONGEST_WRAPPER && next.flow == FLOW_NEXT; i++)
		decode_instruction(decoder, code, callee + i * STEP, &next);
	return next.flow == FLOW_JUMP ? next.target : callee;
}

bool leaf_find_caller(struct sites *sites, const struct position *position, uint64_t text_start,
		      const struct snapshot *snapshot, struct registers *registers)
{
	struct leaf *leaf = get_leaf(sites, position, text_start);

	if (!leaf || !leaf->calls)
		return false;

	/* Unless all agree on it, a wrong one could be reading a stale address. */
	uint64_t above = next_return(sites, position, snapshot, leaf->calls);

	for (ptrdiff_t i = 1; i < arrlen(leaf->calls); i++)
		if (next_return(sites, position, snapshot, &leaf->calls[i]) != above)
			return false;

	uint64_t callee = callee_before(&sites->decoder, position->code, above);

	array_for_each(call, leaf->calls) {
		struct position caller = { position->code, call->return_address, true };

		if (!callee || call->is_ambiguous)
			continue;
		if (!call->start && runs_to(&sites->decoder, callee, &caller))
			call->start = callee;
		if (call->start == callee) {
			registers_set(registers, snapshot->arch->return_column,
				      registers->pc - position->address + caller.address);
			return true;
		}
	}
	return false;
}
