/* What the interpreter's own native frames are. Even stripped, it exports its evaluation loop. */
#include "base/containers.h"
#include "python.h"

#include <fnmatch.h>

/* In a binary that is CPython's alone, only these are shown: they explain a pause. */
static const char *const telling_names[] = {
	"gc_collect_main*", "collect_with_callback*", "_PyGC_Collect",
	"take_gil*",	    "sre_ucs?_match*",
};

/* Where CPython shares a binary with its host, only these are hidden. */
static const char *const plumbing_names[] = {
	"Py[A-Z_]*",  "_Py*",		"_TAIL_CALL_*",	 "*vectorcall*",    "cfunction_*",
	"slot_*",     "method_*",	"pymain_*",	 "pyrun_*",	    "run_mod*",
	"run_eval_*", "call_function*", "do_call_core*", "function_code_*", "builtin_exec*",
	"gen_*",      "type_call*",	"thread_run*",	 "t_bootstrap*",    "pythread_wrapper*",
};

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static enum role find_role(const struct python *python, uint64_t file_vaddr)
{
	struct symbol symbol;

	if (!binary_function_at(python->binary, file_vaddr, &symbol))
		return ROLE_NAMELESS;
	if (matches_any(symbol.name, telling_names, ARRAY_SIZE(telling_names)))
		return ROLE_SHOWN;
	if (python->shares_binary &&
	    !matches_any(symbol.name, plumbing_names, ARRAY_SIZE(plumbing_names)))
		return ROLE_SHOWN;
	return ROLE_PLUMBING;
}

static enum role role_at(struct python *python, const struct backtrace *trace, ptrdiff_t index)
{
	if (index < 0 || index >= arrlen(trace->frames))
		return ROLE_SHOWN;

	const struct backtrace_frame *frame = &trace->frames[index];
	if (frame->named || frame->binary != python->binary)
		return ROLE_SHOWN;

	uint64_t file_vaddr = frame->file_vaddr;
	const struct plumbing_entry *known = hmgetp_null(python->plumbing, file_vaddr);
	if (known)
		return known->value;

	enum role role = find_role(python, file_vaddr);
	hmput(python->plumbing, file_vaddr, role);
	return role;
}

static bool is_in_eval(const struct python *python, const struct backtrace_frame *frame)
{
	return frame->binary == python->binary && !frame->named &&
	       frame->file_vaddr - python->eval.file_vaddr < python->eval.size;
}

/* With `-X perf`, each function enters the evaluation loop through a generated stub. */
static bool is_trampoline(const struct python *python, const struct backtrace *trace,
			  ptrdiff_t index)
{
	const struct backtrace_frame *frame = &trace->frames[index];

	return !frame->binary && !frame->named && index > 0 && is_in_eval(python, frame - 1);
}

bool python_is_plumbing(struct python *python, const struct backtrace *trace, ptrdiff_t index)
{
	enum role role = role_at(python, trace, index);

	/* A stack keeps its root, which is `_start` in the main thread. */
	if (index == arrlen(trace->frames) - 1 && trace->end == UNWIND_COMPLETE)
		return false;
	if (role == ROLE_NAMELESS && python->shares_binary)
		return role_at(python, trace, index - 1) == ROLE_PLUMBING &&
		       role_at(python, trace, index + 1) == ROLE_PLUMBING;
	return role != ROLE_SHOWN || is_trampoline(python, trace, index);
}

/* 0 for the outermost. */
static uint64_t frame_size(const struct backtrace *trace, ptrdiff_t index)
{
	if (index + 1 == arrlen(trace->frames))
		return 0;
	return trace->frames[index + 1].sp - trace->frames[index].sp;
}

static void collect_evals(struct python *python, const struct backtrace *trace, uint64_t size)
{
	array_clear(python->evals);
	for (ptrdiff_t i = 0; i < arrlen(trace->frames); i++)
		if (is_in_eval(python, &trace->frames[i]) ||
		    (size && trace->frames[i].binary == python->binary &&
		     frame_size(trace, i) == size))
			arrput(python->evals, i);
}

void python_find_evals(struct python *python, const struct backtrace *trace, size_t expected)
{
	collect_evals(python, trace, 0);
	/*
	 * Compilers move rare opcodes out of the function, to code that has no name once stripped.
	 * A frame that is there still has the function's size.
	 */
	if (arrlenu(python->evals) && arrlenu(python->evals) < expected)
		collect_evals(python, trace, frame_size(trace, arrlast(python->evals)));
}
