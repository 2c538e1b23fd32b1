#include "flow.h"

#include "base/containers.h"

/* Both x86 ABIs align sp so at every call. */
enum { CALL_ALIGNMENT = 16 };

/* Compilers make one cold part; post-link optimisers a few more. */
enum { MAX_EXTRA_PARTS = 4 };

/* Real functions settle within a few passes. This bounds the time that a crafted one takes. */
enum { MAX_STEPS = 1 << 20 };

/* What leads to code that no direct jump does. The first kind that a function has is taken. */
enum hidden_edge {
	EDGE_TABLE,	      /* A computed jump inside the frame. */
	EDGE_FRAMELESS_TABLE, /* One before any frame is made. */
	EDGE_CALL,	      /* An exception, to its landing pad. */
	EDGE_CALL_AFTER_PUSH, /* The same, but sp may be lower than at the pad, by arguments. */
	EDGE_KINDS,
};

/* The state on arrival at a line. */
struct arrival {
	ptrdiff_t key;
	struct machine machine;
	bool is_queued;
};

struct analysis {
	struct listing *listing;
	const struct arch *arch;
	bool is_candidate;
	const struct position *position;
	ptrdiff_t wanted;
	struct machine *result;
	bool reached, failed, called;
	size_t steps;
	uint64_t outside; /* If not 0, where a jump takes the frame out of the listing. */

	struct arrival *arrivals; /* A map, of the lines that begin a run. */
	ptrdiff_t *queue;
	struct arrival *doubtful; /* Arrivals that only happen if a call returns. */
	bool *visited;		  /* By line. */
	ptrdiff_t *orphans;
	struct machine hidden[EDGE_KINDS];
	bool has_hidden[EDGE_KINDS];
};

static struct value sp_of(const struct analysis *analysis, const struct machine *machine)
{
	return machine->registers[analysis->arch->sp_register];
}

static bool is_frameless(const struct analysis *analysis, const struct machine *machine)
{
	return value_equal(sp_of(analysis, machine),
			   (struct value){ .base = analysis->arch->sp_register });
}

static void arrive(struct analysis *analysis, ptrdiff_t line, const struct machine *machine)
{
	struct arrival *arrival = hmgetp_null(analysis->arrivals, line);

	if (!arrival) {
		hmputs(analysis->arrivals, ((struct arrival){ line, *machine, true }));
		arrput(analysis->queue, line);
	} else if (machine_merge(&arrival->machine, machine) && !arrival->is_queued) {
		arrival->is_queued = true;
		arrput(analysis->queue, line);
	}
}

/*
 * What follows a call that never returns is unrelated code, whose sp may differ from the call's.
 * Where a frame pointer allows it, sp may also differ for real: after a conditional alloca.
 */
static void arrive_after_call(struct analysis *analysis, const struct arrival *edge)
{
	const struct arrival *known = hmgetp_null(analysis->arrivals, edge->key);

	if (known) {
		unsigned fp = analysis->arch->fp_register;
		struct value ours = sp_of(analysis, &edge->machine);
		struct value theirs = sp_of(analysis, &known->machine);
		bool shares_frame =
			value_counts_from(edge->machine.registers[fp],
					  analysis->arch->sp_register) &&
			value_equal(edge->machine.registers[fp], known->machine.registers[fp]);

		if (value_comparable(ours, theirs) && ours.offset != theirs.offset &&
		    (edge->machine.pushed || !shares_frame))
			return;
	}
	arrive(analysis, edge->key, &edge->machine);
}

static void note_hidden_edge(struct analysis *analysis, enum hidden_edge kind,
			     const struct machine *machine)
{
	if (analysis->has_hidden[kind])
		machine_merge(&analysis->hidden[kind], machine);
	else
		analysis->hidden[kind] = *machine;
	analysis->has_hidden[kind] = true;
}

static void note_call(struct analysis *analysis, const struct machine *machine)
{
	const struct arch *arch = analysis->arch;
	struct value sp = sp_of(analysis, machine);
	bool is_fixed = value_counts_from(sp, arch->sp_register);

	if (analysis->is_candidate && !analysis->called && is_fixed &&
	    (is_frameless(analysis, machine) ||
	     (entry_cfa_offset(arch) - sp.offset) % CALL_ALIGNMENT))
		analysis->failed = true;
	analysis->called = true;
	note_hidden_edge(analysis, machine->pushed && is_fixed ? EDGE_CALL_AFTER_PUSH : EDGE_CALL,
			 machine);
}

static void take_jump(struct analysis *analysis, uint64_t target, const struct machine *machine)
{
	ptrdiff_t line = listing_find(analysis->listing, target);

	if (line >= 0)
		arrive(analysis, line, machine);
	else if (!analysis->is_candidate && !is_frameless(analysis, machine))
		analysis->outside = target;
}

static void execute(struct analysis *analysis, ptrdiff_t line, struct machine *machine)
{
	const struct instruction *instruction = &analysis->listing->lines[line].instruction;
	struct value sp = sp_of(analysis, machine);

	analysis->visited[line] = true;
	if (instruction->flow == FLOW_INVALID || ++analysis->steps > MAX_STEPS ||
	    (analysis->is_candidate && value_counts_from(sp, analysis->arch->sp_register) &&
	     sp.offset > 0))
		analysis->failed = true;
	if (line == analysis->wanted && !analysis->position->is_return_address)
		*analysis->result = *machine;
	machine_execute(machine, analysis->arch, instruction);
	if (line == analysis->wanted && analysis->position->is_return_address)
		*analysis->result = *machine;

	if (instruction_has_target(instruction))
		take_jump(analysis, instruction->target, machine);
	else if (instruction->flow == FLOW_CALL)
		note_call(analysis, machine);
	else if (instruction->flow == FLOW_COMPUTED && !is_frameless(analysis, machine))
		note_hidden_edge(analysis, EDGE_TABLE, machine);
	else if (instruction->flow == FLOW_COMPUTED && !machine->had_frame)
		note_hidden_edge(analysis, EDGE_FRAMELESS_TABLE, machine);
}

/* The first line after `line` that is not padding; -1 if the listing ends first. */
static ptrdiff_t next_code(const struct listing *listing, ptrdiff_t line)
{
	while (listing_continues(listing, line))
		if (!listing->lines[++line].instruction.is_padding)
			return line;
	return -1;
}

/* Padding comes only before code that is jumped to. A lone nop is not padding, but gcc -O0. */
static bool never_returns(const struct listing *listing, ptrdiff_t call)
{
	ptrdiff_t next = next_code(listing, call);

	return next > call + 1 && !listing->lines[next].is_target &&
	       !listing->lines[call + 1].is_target && listing->lines[call + 1].instruction.size > 1;
}

/* With no bounds to find a table's targets in, the code after the jump stands for them. */
static void enter_first_case(struct analysis *analysis, ptrdiff_t jump,
			     const struct machine *machine)
{
	ptrdiff_t next = next_code(analysis->listing, jump);

	if (next >= 0 && !is_frameless(analysis, machine))
		arrive(analysis, next, machine);
}

/* Runs from a line up to the next that can be reached in another way. */
static void run(struct analysis *analysis, ptrdiff_t first)
{
	const struct listed *lines = analysis->listing->lines;
	struct arrival *arrival = hmgetp(analysis->arrivals, first);
	struct machine machine = arrival->machine;
	bool after_call = false;

	arrival->is_queued = false;
	for (ptrdiff_t line = first;; line++) {
		const struct instruction *instruction = &lines[line].instruction;

		execute(analysis, line, &machine);
		if (analysis->is_candidate && instruction->flow == FLOW_COMPUTED)
			enter_first_case(analysis, line, &machine);
		if (instruction->flow == FLOW_CALL && never_returns(analysis->listing, line))
			return;
		if (analysis->failed || !instruction_goes_on(instruction) ||
		    !listing_continues(analysis->listing, line))
			return;
		if (line > first)
			machine_fall_through(&machine, analysis->arch, &lines[line - 1].instruction,
					     instruction);
		after_call =
			instruction->flow == FLOW_CALL || (after_call && instruction->is_padding);
		if (!lines[line + 1].is_target)
			continue;
		if (after_call)
			arrput(analysis->doubtful, ((struct arrival){ line + 1, machine, false }));
		else
			arrive(analysis, line + 1, &machine);
		return;
	}
}

static void settle(struct analysis *analysis)
{
	for (ptrdiff_t next = 0; !analysis->failed && !analysis->outside;) {
		if (arrlen(analysis->queue))
			run(analysis, arrpop(analysis->queue));
		else if (next < arrlen(analysis->doubtful))
			arrive_after_call(analysis, &analysis->doubtful[next++]);
		else
			break;
	}
	array_clear(analysis->doubtful);
}

/* The state in which jump tables and exceptions enter their targets; false if there are none. */
static bool hidden_state(const struct analysis *analysis, struct machine *machine)
{
	const struct machine *at_calls = &analysis->hidden[EDGE_CALL];

	for (size_t kind = 0; kind < EDGE_KINDS; kind++) {
		if (!analysis->has_hidden[kind])
			continue;
		*machine = analysis->hidden[kind];
		/* Where sp varies at calls, it does at landing pads, which may be here too. */
		if (analysis->has_hidden[EDGE_CALL] &&
		    sp_of(analysis, at_calls).base != analysis->arch->sp_register)
			machine_merge(machine, at_calls);
		return true;
	}
	return false;
}

/* Code that nothing was seen to reach still runs, and may move sp on its way to the position. */
static void adopt_orphans(struct analysis *analysis)
{
	struct listing *listing = analysis->listing;
	struct machine machine;

	for (ptrdiff_t line = 0; line < hmlen(listing->lines); line++) {
		if (analysis->failed || analysis->outside)
			return;
		if (analysis->visited[line] || listing->lines[line].instruction.is_padding ||
		    !hidden_state(analysis, &machine))
			continue;
		arrput(analysis->orphans, line);
		arrive(analysis, line, &machine);
		settle(analysis);
	}
	/* They may themselves have changed the state that they start in. */
	for (size_t steps = 0; steps != analysis->steps && hidden_state(analysis, &machine);) {
		steps = analysis->steps;
		array_for_each(line, analysis->orphans)
			arrive(analysis, *line, &machine);
		settle(analysis);
	}
}

static void analyse(struct analysis *analysis, ptrdiff_t entry)
{
	struct machine machine;

	analysis->arch = analysis->listing->code->arch;
	analysis->wanted = listing_find_position(analysis->listing, analysis->position);
	analysis->visited = xcalloc(hmlenu(analysis->listing->lines), sizeof(bool));
	machine_init(&machine);
	arrive(analysis, entry, &machine);
	settle(analysis);
	if (!analysis->is_candidate)
		adopt_orphans(analysis);
	analysis->reached =
		!analysis->failed && analysis->wanted >= 0 && analysis->visited[analysis->wanted];
	hmfree(analysis->arrivals);
	arrfree(analysis->queue);
	arrfree(analysis->doubtful);
	arrfree(analysis->orphans);
	free(analysis->visited);
}

bool flow_from_entry(struct listing *listing, ptrdiff_t entry, const struct position *position,
		     struct machine *machine)
{
	for (size_t parts = 0; parts <= MAX_EXTRA_PARTS; parts++) {
		struct analysis analysis = { .listing = listing,
					     .position = position,
					     .result = machine };
		uint64_t start, end;

		analyse(&analysis, entry);
		if (!analysis.outside)
			return analysis.reached;
		if (!code_function_range(listing->code, analysis.outside, &start, &end) ||
		    listing_find(listing, start) >= 0 || !listing_add(listing, start, end))
			return false;
	}
	return false;
}

bool flow_from_candidate(struct listing *listing, ptrdiff_t entry, const struct position *position,
			 struct machine *machine)
{
	const struct arch *arch = listing->code->arch;
	struct analysis analysis = {
		.listing = listing,
		.is_candidate = true,
		.position = position,
		.result = machine,
	};

	analyse(&analysis, entry);
	/* With neither a call nor a frame pointer, nothing tells an entry from a loop's head. */
	return analysis.reached &&
	       (analysis.called ||
		value_counts_from(machine->registers[arch->fp_register], arch->sp_register));
}
